/* Every length to 128 in float32, against the defining sum. */
#include "fft/reference.h"

static void forward(void) { check_every_length(FORWARD, false); }
static void inverse(void) { check_every_length(INVERSE, false); }
static void from_real(void) { check_every_length(FROM_REAL, false); }
static void to_real(void) { check_every_length(TO_REAL, false); }

TEST_MAIN(CASE(forward), CASE(inverse), CASE(from_real), CASE(to_real))
