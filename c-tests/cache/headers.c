/* A new process compiles a kernel again if a header that it includes has been edited, and only then. */
#include <stdlib.h>
#include <sys/stat.h>

#include "support/check.h"
#include "support/samples.h"

static void launches(void) {
  spry_kernel_options options = kernel_options(NULL, getenv("PREAMBLE"));
  options.compiler_flags = getenv("FLAGS");
  spry_buffer y = pair(0, 0);
  OK(spry_launch(test_stream(), new_kernel_with("", "T y", "y = VALUE", options), ARGS(BUF(y))));
  CHECK_EQ(*(float *)download(y), atoi(getenv("VALUE")));
  CHECK_EQ(counter("kernel.compiles"), atoi(getenv("COMPILES")));
}

static void write_text(const char *name, const char *text) { put_file(scratch_path(name), text, strlen(text)); }

static void launch_anew(const char *preamble, const char *flags, int value, int compiles) {
  context("%s with %s, expecting %d", preamble, flags, value);
  RUN_CHILD(launches, formatted("SPRY_CACHE_DIR=%s", scratch_path("cache")), formatted("PREAMBLE=%s", preamble),
            formatted("FLAGS=%s", flags), formatted("VALUE=%d", value), formatted("COMPILES=%d", compiles));
}

static void follow_edits(const char *preamble, const char *flags) {
  mkdir(scratch_path("include"), 0700);
  write_text("include/outer.h", "#include \"inner.h\"\n");
  write_text("include/inner.h", "#define VALUE 1\n");
  launch_anew(preamble, flags, 1, 1);
  launch_anew(preamble, flags, 1, 0);
  write_text("include/inner.h", "#define VALUE 2\n");
  launch_anew(preamble, flags, 2, 1);
  write_text("include/outer.h", "#define VALUE 3\n");
  launch_anew(preamble, flags, 3, 1);
}

static void a_header_in_a_searched_folder(void) {
  follow_edits("#include <outer.h>", formatted("-I%s", scratch_path("include")));
}

static void a_header_named_by_its_path(void) {
  follow_edits(formatted("#include \"%s\"", scratch_path("include/outer.h")), "");
}

static void a_header_named_by_a_flag(void) {
  follow_edits("", formatted("-include %s", scratch_path("include/outer.h")));
}

static void a_header_named_by_a_macro(void) {
  const char *preamble = formatted("#define PATH \"%s\"\n#include PATH", scratch_path("computed.h"));
  for (int value = 1; value <= 2; value++) {
    write_text("computed.h", formatted("#define VALUE %d\n", value));
    launch_anew(preamble, "", value, 1);
  }
}

TEST_MAIN(CASE(a_header_in_a_searched_folder), CASE(a_header_named_by_its_path), CASE(a_header_named_by_a_flag),
          CASE(a_header_named_by_a_macro), CHILD_CASE(launches))
