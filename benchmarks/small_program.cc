// A program that makes run-time calls, for build_cost to weigh.
#include <mortise/mortise.h>

int main() {
  const auto libm = mortise::library::open("m").value();
  const auto pow = libm.function("pow", mortise::type_of<double(double, double)>()).value();
  return pow(2.0, 10).value().as<double>().value() == 1024 ? 0 : 1;
}
