/* The manual's tables have every setting and counter. */
#include "support/check.h"

#include <stdio.h>

static void check_documented(const char *(*name_at)(size_t)) {
  enum { MAX_BYTES = 1 << 20 };
  char *page = scratch(MAX_BYTES + 1);
  FILE *file = fopen("docs/deployment.md", "r");
  REQUIRE(CHECK(file != NULL));
  CHECK(fread(page, 1, MAX_BYTES, file) > 0 && name_at(0));
  fclose(file);
  for (size_t k = 0; name_at(k); k++) {
    CHECKF(strstr(page, formatted("`%s`", name_at(k))), "docs/deployment.md lacks %s", name_at(k));
  }
}

static void every_setting_is_documented(void) { check_documented(spry_setting_name); }
static void every_counter_is_documented(void) { check_documented(spry_stat_name); }

TEST_MAIN(CASE(every_setting_is_documented), CASE(every_counter_is_documented))
