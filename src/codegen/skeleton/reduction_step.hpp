$accumulator _type_reduce;
template <class spry_Loop> SPRY_FN void spry_step($uniforms spry::Size _in_ind, spry::Size _out_ind, spry_Loop spry_loop) {
  $loop_prep;
  const _type_reduce spry_identity = _type_reduce($identity);
  spry_loop(
      [&]($kept _i, $reduced _J $inputs) SPRY_LAMBDA -> _type_reduce {
        $joint;
        return _type_reduce($map);
      },
      spry_identity,
      [&](_type_reduce a, _type_reduce b) SPRY_LAMBDA -> _type_reduce { return _type_reduce($reduce); },
      [&](_type_reduce a, $kept _i $outputs) SPRY_LAMBDA { $post_map; });
  $after_loop;
}
