// A reduction that takes a transform's lines on the chip. `make()` loads and transforms the thread's line.
namespace spry::fft {

// The accumulator may be a struct with no default constructor.
template <class Sum, unsigned count> union Sums {
  static_assert(sizeof(Sum) <= 16, "the accumulator is too large to share a kernel with a transform");
  Sum at[count];
  SPRY_FN Sums() {}
};

// The total of `members` threads that lie `apart`, in the first of them. All of the block's threads come here.
template <unsigned threads, unsigned members, unsigned apart, class Sum, class Combine>
SPRY_FN Sum total_among(Sum own, unsigned member, Combine combine) {
  SPRY_SHARED Granule<4> memory[(threads * sizeof(Sum) + 15) / 16];
  Sum *const shared = (Sum *)memory + thread_index();
  barrier();
  *shared = own;
  SPRY_UNROLL for (unsigned left = members > 64 ? 64 : members > 8 ? 8 : 1; left > 0; left /= 8) {
    barrier();
    if (member >= left) continue;
    SPRY_UNROLL for (unsigned step = left; step < 8 * left; step += left) {
      if (member + step < members) own = combine(own, shared[step * apart]);
    }
    *shared = own;
  }
  return own;
}

// The reduction's parts, and the steps before it, which take each element from `port`.
template <class Side, class V, class Map, class Sum, class Combine, class Finish> struct Reducer {
  typename Side::Value &port;
  const V &p;
  Map map;
  Sum identity;
  Combine combine;
  Finish finish;

  SPRY_FN void add(Sum &sum, typename V::Index index, typename Side::Value value) const {
    port = value;
    visit_index(p, index, [&](int k, auto &...x) SPRY_LAMBDA { sum = combine(sum, map(k, x...)); });
  }

  // `index` is that of any element that went into the sum.
  SPRY_FN void deliver(Sum sum, typename V::Index index) const {
    Results<V, 1>().visit(p, {{}, index}, [&](int, auto &...y) SPRY_LAMBDA { finish(sum, y...); });
  }

  template <class S, class Make> SPRY_FN void along_lines(Line<S> &line, Make make) const {
    line.for_each_round([&]() SPRY_LAMBDA {
      make();
      Sums<Sum, 1> own;
      own.at[0] = identity;
      line.template for_each_element<Side>([&](unsigned, unsigned, auto index, auto value) SPRY_LAMBDA {
        add(own.at[0], index, value);
      });
      const Sum total = total_among<S::threads, S::team, 1>(own.at[0], line.room.t, combine);
      if (line.is_live && line.room.t == 0) deliver(total, line.number * line.template extent<Side>());
    });
  }

  // Each team sums one split of a result's lines, and a second launch joins the splits.
  template <class S, class Make> SPRY_FN void over_lines(Line<S> &line, Make make) const {
    const Batch &batch = line.batch;
    const unsigned extent = line.template extent<Side>();
    if (batch.finishing) return join_splits<S::threads>(batch, extent);
    constexpr unsigned count = 2 * Line<S>::registers;
    Sums<Sum, count> sums;
    SPRY_UNROLL for (unsigned element = 0; element < count; element++) sums.at[element] = identity;
    const Word team = (Word)block_index() * S::lines + line.room.line;
    const Word origin = team / batch.splits * batch.reduced_lines, first = team % batch.splits * batch.rounds;
    _Pragma("unroll 1") for (unsigned round = 0; round < (unsigned)batch.rounds; round++) {
      line.begin(origin + first + round, origin < batch.lines && first + round < batch.reduced_lines);
      make();
      line.template for_each_element<Side>([&](unsigned element, unsigned, auto index, auto value) SPRY_LAMBDA {
        add(sums.at[element], index, value);
      });
    }
    line.is_live = origin < batch.lines;
    line.template for_each_element<Side>([&](unsigned element, unsigned place, auto, auto) SPRY_LAMBDA {
      ((Sum *)batch.partials)[team * extent + place] = sums.at[element];
    });
  }

  template <unsigned threads> SPRY_FN void join_splits(const Batch &batch, unsigned extent) const {
    constexpr unsigned results = 4, workers = threads / results;
    const unsigned worker = thread_index() / results;
    const Word result = (Word)block_index() * results + thread_index() % results;
    const Word outer = result / extent, place = result % extent;
    const bool is_live = outer * batch.reduced_lines < batch.lines && worker < workers;
    const Sum *const partials = (const Sum *)batch.partials + outer * batch.splits * extent + place;
    Sum sum = identity;
    _Pragma("unroll 4") for (Word split = worker; is_live && split < batch.splits; split += workers) {
      sum = combine(sum, partials[split * extent]);
    }
    sum = total_among<threads, workers, results>(sum, worker, combine);
    if (is_live && worker == 0) deliver(sum, outer * batch.reduced_lines * extent + place);
  }
};

template <class Side, bool is_over_lines, class S, class Make>
SPRY_FN void reduce(Line<S> &line, const typename Side::Block &block, Make make) {
  typename Side::Value port;
  Side::open(block, port, [&](auto p, auto map, auto identity, auto combine, auto finish) SPRY_LAMBDA {
    const Reducer<Side, decltype(p), decltype(map), decltype(identity), decltype(combine), decltype(finish)> reducer = {
        port, p, map, identity, combine, finish};
    if constexpr (is_over_lines) reducer.over_lines(line, make);
    else reducer.along_lines(line, make);
  });
}

}  // namespace spry::fft
