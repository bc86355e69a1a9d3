// A reduction whose inputs are each used many times, as those of a matrix product are. A block has a tile of results,
// and each thread `width` by `height` of them in registers. The inputs pass through shared memory, `batch` terms at a
// time, which are a chunk.
//
// Axes 0 and 2 are the tile's x and y, and axis 1 has the terms. Those up to `column_rank` are reduced too.
// piece[0], piece[1]: tiles along x and y. outputs: tiles in all. length: chunks along axis 1. items: chunks in all.
// share: chunks in a split. edges: the splits that a finishing launch combines.

// A multiprocessor needs a second block to work on while the first waits for a chunk.
#undef SPRY_BOUNDS
#define SPRY_BOUNDS(threads) __launch_bounds__(threads, 512 / threads)

namespace spry {

// What an input changes with, as `Variant::reach` has it. One that slides is a function of x plus the term's number.
enum Reach : unsigned { with_x = 1, with_y = 2, with_term = 4, sliding = 7, along_terms = 8 };

template <class V> struct Tiling {
  static constexpr int down = V::height > 1 ? 16 : 1, across = V::threads / down;
  static constexpr int columns = across * V::width, rows = down * V::height;
  // A thread's results lie in runs, so that it reads a run at once and its neighbours the next banks.
  static constexpr int run = down > 1 ? least(V::width, 4) : V::width, unroll = down > 1 ? 2 : 8;

  static SPRY_FN int x_of(int k) { return k / run * across * run + thread_index() % across * run + k % run; }
  static SPRY_FN int y_of(int k) {
    return down > 1 ? k / run * down * run + thread_index() / across * run + k % run : 0;
  }
};

// A place in the reduced axes, and the last x and y of the tile that are within the results.
template <class V> struct Chunk {
  Offsets<V> origin;
  int last_x, last_y, terms;
};

// One input's part of a chunk. Past the results' edges it repeats the last elements, so the map sees only real ones.
template <class V, class A> struct Input {
  typedef Tiling<V> Tile;
  typedef Cell<typename A::Element> C;
  typedef typename C::Value T;
  static constexpr unsigned reach = V::reach >> 4 * A::n & 15;
  static constexpr bool is_index = C::bits == 0, slides = reach == sliding, is_staged = reach & with_term && !is_index;
  static constexpr bool has_x = reach & with_x, has_y = reach & with_y && !slides,
                        is_flat = slides || !(has_x || has_y);
  static constexpr int side = is_flat ? 1 : has_x ? Tile::columns : Tile::rows, pitch = is_flat ? 1 : side + 4;
  static constexpr int staged = slides ? Tile::columns + V::batch : pitch * V::batch;
  // A flat input is fetched for all the terms of a round at once.
  static constexpr int flat_count = Tile::unroll + (slides ? V::width : 0);
  static constexpr int held_count =
      is_staged && is_flat ? flat_count : (has_x ? V::width : 1) * (has_y ? V::height : 1);

  Registers<T, held_count> held;

  static SPRY_FN T *room() { return shared_array<T, staged, Input>(); }

  static SPRY_FN T load(const V &p, const Chunk<V> &chunk, int x, int y, int term) {
    typename V::Index at = chunk.origin.at[A::n];
    if (has_x || is_index) at += x * p.stride[0][A::n];
    if (has_y || is_index) at += y * p.stride[2][A::n];
    return C::load(p.base[A::n], typename V::Offset(at + term * p.stride[1][A::n]));
  }

  SPRY_FN void stage(const V &p, const Chunk<V> &chunk) {
    if constexpr (is_staged) {
      constexpr int count = slides ? staged : side * V::batch, rounds = (count + V::threads - 1) / V::threads;
      Registers<T, rounds> loaded;
      int places[rounds];
      SPRY_UNROLL for (int round = 0; round < rounds; round++) {
        const int k = least<int>(round * V::threads + thread_index(), count - 1);
        const int term = reach & along_terms ? k % V::batch : k / side;
        const int other = reach & along_terms ? k / V::batch : k % side;
        const int last_term = chunk.terms - 1 + (slides ? chunk.last_x : 0);
        loaded[round] = load(p, chunk, least(other, chunk.last_x), least(other, chunk.last_y), least(term, last_term));
        places[round] = term * pitch + other;
      }
      SPRY_UNROLL for (int round = 0; round < rounds; round++) {
        if (round * V::threads + thread_index() < count) room()[places[round]] = loaded[round];
      }
    } else if constexpr (!is_index) {
      SPRY_UNROLL for (int k = 0; k < held_count; k++) {
        const int x = Tile::x_of(k % V::width), y = Tile::y_of(has_x ? k / V::width : k);
        held[k] = load(p, chunk, least(x, chunk.last_x), least(y, chunk.last_y), 0);
      }
    }
  }

  // Copies `count` neighbours, the first of which is aligned to four, or to all of them if they are fewer.
  template <int count> SPRY_FN void read(int to, int from) {
    constexpr int each = least<int>(least(count, Tile::run), sizeof(T) >= 4 ? 16 / sizeof(T) : 4);
    struct alignas(each * sizeof(T)) Part {
      T at[each];
    };
    SPRY_UNROLL for (int k = 0; k < count; k += each) {
      const Part part = *(const Part *)(room() + from + k);
      SPRY_UNROLL for (int j = 0; j < each; j++) held[to + k + j] = part.at[j];
    }
  }

  SPRY_FN void fetch(int first, int u) {
    if constexpr (is_staged && is_flat) {
      if (u == 0) read<flat_count>(0, first + (slides ? Tile::x_of(0) : 0));
    } else if constexpr (is_staged) {
      SPRY_UNROLL for (int k = 0; k < held_count; k += Tile::run) {
        read<Tile::run>(k, (first + u) * pitch + (has_x ? Tile::x_of(k) : Tile::y_of(k)));
      }
    }
  }

  SPRY_FN T at(const V &p, const Chunk<V> &chunk, int first, int u, int x, int y) {
    if constexpr (is_index) {
      return load(p, chunk, least(Tile::x_of(x), chunk.last_x), least(Tile::y_of(y), chunk.last_y), first + u);
    } else if constexpr (is_staged && is_flat) {
      return held[u + (slides ? x : 0)];
    } else {
      return held[has_x ? x + (has_y ? y * V::width : 0) : has_y ? y : 0];
    }
  }
};

template <class V, class... A, class Map, class Sum, class Combine, class Finish>
SPRY_FN void reduce_in_tiles(const V &p, Tracks<A...>, Map map, const Sum identity, Combine combine, Finish finish) {
#define SPRY_INPUT static_cast<Input<V, A> &>(inputs)
  typedef typename V::Index Index;
  typedef Tiling<V> Tile;
  constexpr int count = V::width * V::height;
  const Index split = block_index() / p.outputs, tile = block_index() - split * p.outputs;
  Index rest = tile;
  const Index left = p.piece[0].take(rest) * Tile::columns, top = p.piece[1].take(rest) * Tile::rows;
  Offsets<V> corner = {};
  corner.step(p, 0, left);
  corner.step(p, 2, top);
  corner.template walk<V::column_rank, V::rank>(p, rest);
  const int last_x = int(least<Index>(p.axis[0].length - left, Tile::columns)) - 1;
  const int last_y = int(least<Index>(p.axis[2].length - top, Tile::rows)) - 1;
  const auto partial = [&](Index split, int k) SPRY_LAMBDA -> Sum & {
    return ((Sum *)p.mailbox)[((Word(split) * p.outputs + tile) * count + k) * V::threads + thread_index()];
  };

  Registers<Sum, count> sums;
  SPRY_UNROLL for (int k = 0; k < count; k++) sums[k] = identity;
  if (p.finishing) {
    constexpr int in_flight = count > 8 ? 1 : 32 / count;
    _Pragma("unroll in_flight") for (Index earlier = 0; earlier < p.edges; earlier++) {
      SPRY_UNROLL for (int k = 0; k < count; k++) sums[k] = combine(sums[k], partial(earlier, k));
    }
  }
  const Index end = p.finishing ? 0 : least((split + 1) * p.share, p.items);
  _Pragma("unroll 1") for (Index item = split * p.share; item < end; item++) {
    const Index line = V::column_rank > 3 ? item / p.length : 0, first_term = (item - line * p.length) * V::batch;
    Chunk<V> chunk = {corner, last_x, last_y, int(least<Index>(p.axis[1].length - first_term, V::batch))};
    chunk.origin.step(p, 1, first_term);
    chunk.origin.template walk<3, V::column_rank>(p, line);
    struct Inputs : Input<V, A>... {
    } inputs;
    barrier();
    (SPRY_INPUT.stage(p, chunk), ...);
    barrier();
    const auto add_round = [&](int first, int terms) SPRY_LAMBDA {
      SPRY_UNROLL for (int u = 0; u < Tile::unroll; u++) {
        if (u >= terms) break;
        (SPRY_INPUT.fetch(first, u), ...);
        SPRY_UNROLL for (int k = 0; k < count; k++) {
          const auto add = [&](auto... x) SPRY_LAMBDA { sums[k] = combine(sums[k], map(0, x...)); };
          add(SPRY_INPUT.at(p, chunk, first, u, k % V::width, k / V::width)...);
        }
      }
    };
    int first = 0;
    // A term of few results is too little work to pay for a branch, so whole rounds have code without.
    if constexpr (count == 8) {
      _Pragma("unroll 1") for (; first + Tile::unroll <= chunk.terms; first += Tile::unroll) add_round(first, Tile::unroll);
    }
    _Pragma("unroll 1") for (; first < chunk.terms; first += Tile::unroll) add_round(first, chunk.terms - first);
  }

  if (p.splits > 1) {
    SPRY_UNROLL for (int k = 0; k < count; k++) partial(split, k) = sums[k];
    return;
  }
  SPRY_UNROLL for (int k = 0; k < count; k += V::vector) {
    const int x = Tile::x_of(k % V::width), y = Tile::y_of(k / V::width);
    if (x > last_x || y > last_y) continue;
    Spot<V> spot = {corner, Index(x)};
    spot.row.step(p, 2, y);
    Results<V, V::vector>().visit(p, spot, [&](int lane, auto &...z) SPRY_LAMBDA { finish(sums[k + lane], z...); });
  }
}

}  // namespace spry
