// Times other programs.
#pragma once

#include <cmath>
#include <string>
#include <vector>

// The best of the runs so far.
struct timing {
  double nanoseconds = HUGE_VAL;
  double peak_mebibytes = HUGE_VAL;
  std::string output{};  // the first word
};

// These throw if the program fails. The second adds the path of a file that holds `source`.
void time_command(std::vector<std::string> command, timing& best);
void time_script(std::vector<std::string> command, const std::string& source, timing& best);
