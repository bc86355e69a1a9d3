struct spry_pass {
  $blocks
  spry::Word own[$words], items, blocks;
};

SPRY_EXPORT int $symbol(const void *spry_arguments, spry::Word spry_first, spry::Word spry_last) {
  return spry::$run([=]() {
    spry_pass spry_p;
    __builtin_memcpy(&spry_p, spry_arguments, sizeof spry_p);
    const auto spry_item = [&](spry::Word block) { return spry::int64((unsigned __int128)block * spry_p.items / spry_p.blocks); };
    const spry::Items spry_items = {spry_item(spry_first), spry_item(spry_last)};
    if (spry_items.begin < spry_items.end) spry::$function(spry_items, $arguments);
  });
}
