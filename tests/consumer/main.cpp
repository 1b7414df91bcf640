// Prints the BLEU and the ROUGE-L of its first argument against the others.
#include <iostream>
#include <querist/metrics.hpp>

int main(int argc, char** argv) {
  const querist::Strings references(argv + 2, argv + argc);
  std::cout.precision(17);
  std::cout << querist::bleu(querist::bleu_statistics(argv[1], references)) << ' '
            << querist::rouge(querist::Rouge::kL, argv[1], references) << '\n';
}
