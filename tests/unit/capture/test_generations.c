#include "capture/generations.h"

#include <criterion/criterion.h>

Test(generations, after_the_last_number_come_those_that_are_not_in_use)
{
    Generations generations = {0};
    uint32_t long_lived = generations_take(&generations);
    generations_return(&generations, generations_take(&generations));
    generations.last = UINT32_MAX;

    uint32_t next = generations_take(&generations);
    cr_expect(long_lived == 1 && next == 2);
    generations_return(&generations, long_lived);
    generations_return(&generations, next);
}
