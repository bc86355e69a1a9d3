/* Every length to 128 in float64, against the defining sum. */
#include "fft/reference.h"

static void forward(void) { check_every_length(FORWARD, true); }
static void inverse(void) { check_every_length(INVERSE, true); }
static void from_real(void) { check_every_length(FROM_REAL, true); }
static void to_real(void) { check_every_length(TO_REAL, true); }

TEST_MAIN(CASE(forward), CASE(inverse), CASE(from_real), CASE(to_real))
