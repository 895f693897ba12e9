#include <stdlib.h>
#define TUNE(name, value) (getenv("T_" name) ? strtod(getenv("T_" name), NULL) : (value))
