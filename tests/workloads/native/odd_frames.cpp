// Once released, spends time in C++, in a signal handler and in the vdso, and exits.
#include <csignal>

#include "work.h"

namespace shop
{
template <typename Price> struct Basket {
    Price total(Price discount, const char *currency) const
    {
        spin_for(0.3);
        return discount;
    }
};
} // namespace shop

static void on_signal(int number)
{
    spin_for(0.3);
}

static void interrupted()
{
    std::signal(SIGUSR1, on_signal);
    std::raise(SIGUSR1);
}

static void read_clock()
{
    timespec now;

    // The vdso answers for a coarse clock whatever the machine's clock source is.
    for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main()
{
    await_release();
    shop::Basket<int>().total(0, "EUR");
    interrupted();
    read_clock();
}
