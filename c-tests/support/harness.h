/* What the harness's own files share. Tests include check.h. */
#ifndef SPRY_TESTS_HARNESS_H
#define SPRY_TESTS_HARNESS_H

#include "check.h"

typedef enum { CASE_PASSED, CASE_FAILED, CASE_SKIPPED, CASE_OUTCOMES } case_outcome;

void begin_case(const char *name);
case_outcome end_case(void);
/* The handler of fatal signals. */
void name_the_case(int number);
bool environment_flag(const char *name);
/* Frees what the case made, and restores its settings. */
void release_case(void);
void remove_scratch_folder(void);
/* The argument before a case's name on the command line of a child process. */
#define CHILD_OPTION "--child"
void remember_program(const char *path);

#endif
