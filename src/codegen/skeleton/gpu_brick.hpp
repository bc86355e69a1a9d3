// A brick for each block: a tile over any number of axes. Tiled tracks pass through shared memory, to which their runs
// of neighbouring elements are copied in aligned granules. Their pitches there leave each element aligned as it is in
// global memory, so nothing is shifted. A neighbour track reads the copy of another, which has a halo for it.
//
// Axis 0 is the one that a thread loops along. The axes from there up to `column_rank` are the digits of a thread's
// item, and the others count bricks. In a brick, the strides of a staged track are its pitches.
namespace spry {

template <class A> constexpr bool is_staged = A::stepping == tiled || A::stepping == neighbour;
template <class A> constexpr unsigned granule_elements = 128 / Cell<typename A::Element>::bits;

template <class V> SPRY_FN char *brick_room() {
  SPRY_SHARED Granule<4> room[decltype(V::brick)::room_bytes / 16];
  return (char *)room;
}

// Where a brick lies, and by how much the array's ends cut it short.
template <class V> struct Corner {
  typedef typename V::Index Index;
  Offsets<V> offsets = {};
  Word cuts = 0;

  template <int first, int end> SPRY_FN void walk(const V &p, Index number) {
    SPRY_UNROLL for (int axis = first; axis < end; axis++) {
      const Index place = axis + 1 == end ? number : p.axis[axis].take(number);
      offsets.step(p, axis, place);
      if (place + 1 == p.axis[axis].length) cuts |= (Word)p.brick.cut[axis] << p.brick.cut_bit[axis];
    }
  }

  SPRY_FN unsigned cut(unsigned bit) const { return cuts >> bit & 0xffff; }

  // Adds an item's digits to a spot. False if the brick is cut short of it.
  template <int first, int end> SPRY_FN bool locate(const V &p, Index item, Spot<V> &spot) const {
    bool exists = true;
    SPRY_UNROLL for (int axis = first; axis < end; axis++) {
      const Index digit = axis + 1 == end ? item : p.axis[axis].take(item);
      spot.row.step(p, axis, digit);
      exists &= digit < p.axis[axis].length - cut(p.brick.cut_bit[axis]);
      if (first == 1 && axis == p.brick.phase_digit) spot.column = digit;
    }
    return exists;
  }

  // The place in shared memory of a staged track's first element, counted in its elements.
  template <class A> SPRY_FN Index start(const V &p) const {
    const Index address = Cell<typename A::Element>::phase(p.base[A::n]) + offsets.at[A::n];
    return p.brick.start[A::n] + (address - p.brick.lead[A::n]) % granule_elements<A>;
  }
};

// One run of a tiled track, from the start of its first granule.
template <class V, class A, int number> struct Run {
  typedef typename V::Index Index;
  typedef Cell<typename A::Element> C;
  Index shared, global;
  // The run's own elements lie between these.
  unsigned from, to;
  bool exists = true;

  SPRY_FN Run(const V &p, const Corner<V> &corner, Index index) {
    const auto &copy = p.brick.copy[number];
    shared = corner.template start<A>(p) - copy.pitched_lead;
    global = corner.offsets.at[A::n] - p.brick.lead[A::n];
    SPRY_UNROLL for (int k = 0; k < copy.outer_rank; k++) {
      const Index place = k + 1 == copy.outer_rank ? index : copy.outer[k].axis.take(index);
      exists &= place < copy.outer[k].axis.length - corner.cut(copy.outer[k].cut_bit);
      shared += place * copy.outer[k].pitch, global += place * copy.outer[k].stride;
    }
    from = shared % granule_elements<A>, to = from + copy.run - corner.cut(copy.cut_bit) * copy.cut_stride;
    shared -= from, global -= from;
  }

  SPRY_FN char *in_shared(unsigned place) const { return brick_room<V>() + unsigned(shared + place) * (C::bits / 8); }
  SPRY_FN char *in_global(const V &p, unsigned place) const {
    return C::address(p.base[A::n], typename V::Offset(global + place));
  }
};

// Calls `use(run, the place in it)` for each granule that holds any of a track's elements.
template <class A, int number, class V, class Use>
SPRY_FN void for_each_granule(const V &p, const Corner<V> &corner, Use use) {
  const auto &copy = p.brick.copy[number];
  _Pragma("unroll 1") for (unsigned item = thread_index(); item < copy.runs * copy.granules.length; item += V::threads) {
    typename V::Index index = item;
    const unsigned place = copy.granules.take(index) * granule_elements<A>;
    const Run<V, A, number> run(p, corner, index);
    if (run.exists && place < run.to) use(run, place);
  }
}

template <class A, int number, class V> SPRY_FN void copy_in(const V &p, const Corner<V> &corner) {
  if constexpr (A::stepping == tiled && (V::reach >> A::n & 1)) {
    const auto &copy = p.brick.copy[number];
    for_each_granule<A, number>(p, corner, [&](const auto &run, unsigned place) SPRY_LAMBDA {
      // A halo's corners may lie beyond all the views.
      if (!p.brick.has_halos || run.global + place - copy.lowest <= copy.reach) {
        copy_to_shared(run.in_shared(place), run.in_global(p, place));
      }
    });
  }
}

// Stores the bytes between `from` and `to` of one granule, in aligned pieces.
template <unsigned least_bytes> SPRY_FN void store_part(char *global, const char *shared, unsigned from, unsigned to) {
  const auto store = [&](auto piece, bool is_due) SPRY_LAMBDA {
    constexpr unsigned bytes = sizeof piece;
    if (bytes < least_bytes || !is_due || from + bytes > to) return;
    *(decltype(piece) *)(global + from) = *(const decltype(piece) *)(shared + from);
    from += bytes;
  };
  store(char(), from & 1), store(short(), from & 2), store(int(), from & 4), store(Word(), true);
  store(int(), true), store(short(), true), store(char(), true);
}

template <class A, int number, class V> SPRY_FN void copy_out(const V &p, const Corner<V> &corner) {
  if constexpr (A::stepping == tiled && A::written) {
    constexpr unsigned granule = granule_elements<A>, bytes = 16 / granule;
    for_each_granule<A, number>(p, corner, [&](const auto &run, unsigned place) SPRY_LAMBDA {
      if (place < run.from || place + granule > run.to) return;
      *(Granule<4> *)run.in_global(p, place) = *(const Granule<4> *)run.in_shared(place);
    });
    _Pragma("unroll 1") for (unsigned end = thread_index(); end < 2 * p.brick.copy[number].runs; end += V::threads) {
      const Run<V, A, number> run(p, corner, end / 2);
      const bool is_head = end % 2 == 0;
      const unsigned place = is_head ? 0 : run.to / granule * granule, to = least(run.to - place, granule);
      if (!run.exists || (is_head ? run.from == 0 : to == 0 || (place == 0 && run.from > 0))) continue;
      store_part<bytes>(run.in_global(p, place), run.in_shared(place), is_head ? run.from * bytes : 0, to * bytes);
    }
  }
}

// The number of a tiled track's copy.
template <class Own, class... A> constexpr int copy_number = (0 + ... + (A::stepping == tiled && A::n < Own::n));

// A brick in shared memory, and the walk through it.
template <class V> struct Staged {
  typedef typename V::Index Index;
  // The arguments, with shared memory as the base of each staged track.
  V p;
  const Corner<V> &corner;
  Offsets<V> origin;

  // The whole block must come here.
  template <class... A>
  SPRY_FN Staged(const V &given, const Corner<V> &corner, Tracks<A...>) : p(given), corner(corner), origin(corner.offsets) {
    (copy_in<A, copy_number<A, A...>>(given, corner), ...);
    const auto move = [&](auto track) SPRY_LAMBDA {
      typedef decltype(track) T;
      if constexpr (is_staged<T>) origin.at[T::n] = corner.template start<T>(given), p.base[T::n] = brick_room<V>();
    };
    (move(A()), ...);
    await_copies();
    barrier();
  }

  // Visits the elements along axis 0 that the spot's item has.
  template <class Use> SPRY_FN void loop(Spot<V> spot, Use use) const {
    constexpr unsigned batch = V::batch;
    const Index end = p.axis[0].length - corner.cut(p.brick.cut_bit[0]), step = p.brick.phases;
    if constexpr (batch > 1) {
      _Pragma("unroll 1") for (; spot.column + (batch - 1) * step < end; spot.column += batch * step) {
        Elements<V, 1> elements[batch];
        SPRY_UNROLL for (unsigned u = 0; u < batch; u++) elements[u].load(p, {spot.row, spot.column + u * step});
        SPRY_UNROLL for (unsigned u = 0; u < batch; u++) elements[u].apply(p, {spot.row, spot.column + u * step}, use);
      }
    }
    _Pragma("unroll 1") for (; spot.column < end; spot.column += step) Elements<V, 1>().visit(p, spot, use);
  }
};

// items: those of a brick.
template <class V, class... A, class Op> SPRY_FN void traverse_bricks(const V &p, Tracks<A...> tracks, Op op) {
  Corner<V> corner;
  corner.template walk<V::column_rank, V::rank>(p, block_index());
  const Staged<V> staged(p, corner, tracks);
  _Pragma("unroll 1") for (unsigned item = thread_index(); item < p.items; item += V::threads) {
    Spot<V> spot = {staged.origin, 0};
    if (corner.template locate<1, V::column_rank>(p, item, spot)) staged.loop(spot, op);
  }
  if constexpr (((A::stepping == tiled && A::written) || ...)) barrier();
  (copy_out<A, copy_number<A, A...>>(p, corner), ...);
}

}  // namespace spry
