/* What a fuzz target defines and may call. Each fuzz_*.c is one program: a libFuzzer target in a ROWTAP_FUZZ build, and
 * otherwise a quick test that replays its seeds, whole, cut and with bytes changed. */
#ifndef ROWTAP_TESTS_FUZZ_H
#define ROWTAP_TESTS_FUZZ_H

#include "base/memory.h"

/* The target defines this: it parses one input, checks what must hold, and frees all that it made. */
void fuzz_one(rowtap_bytes input);

/* And this, which runs once, first: it does any set-up, and passes a few valid inputs to fuzz_add_seed. The files in
 * tests/fuzz/seeds/<the program's name>/ are seeds too: put there any input that once found a fault. */
void fuzz_seeds(void);

void fuzz_add_seed(rowtap_bytes seed);

/* Stops the program, as a finding, unless the condition holds. */
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

#endif
