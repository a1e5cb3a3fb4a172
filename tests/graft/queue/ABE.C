// Runs the evolution that input.par describes. If FILE_LIMIT is set, no file can grow past that many bytes, as on a full disk.
// If PLUGIN is set, it loads that library.

#include <dlfcn.h>
#include <mpi.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "bssn_class.h"
#include "parameters.h"

std::map<std::string, std::string> parameters::str_par;

namespace {

double number(const char *key) { return std::atof(parameters::str_par[key].c_str()); }

void read_input() {
  std::ifstream file((parameters::str_par["inputpar"] = "input.par").c_str());
  for (std::string line; std::getline(file, line);) {
    const size_t equals = line.find(" = ");
    if (equals != std::string::npos) parameters::str_par[line.substr(5, equals - 5)] = line.substr(equals + 3);
  }
}

void limit_files() {
  const char *bytes = std::getenv("FILE_LIMIT");
  if (!bytes) return;
  const rlimit limit = {std::strtoul(bytes, 0, 10), RLIM_INFINITY};
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

int main(int count, char **words) {
  MPI_Init(&count, &words);
  if (const char *plugin = getenv("PLUGIN")) dlopen(plugin, RTLD_NOW);
  read_input();
  const std::string folder = parameters::str_par["output dir"];
  mkdir(folder.c_str(), 0777);
  if (my_rank() == 0) {
    std::ofstream macros((folder + "/setting.par").c_str());
    macros << "written by process " << getpid() << "\n";
  }
  limit_files();

  char name[] = "bssn.chk";
  bssn_class run(number("Courant"), 0, number("TotalTime"), 0, 0, number("CheckTime"), number("AnalysisTime"), 1,
                 static_cast<int>(number("checkrun")), name, 0, 0, 0, static_cast<int>(number("Analysis Level")), 0, 0, 0, 0);
  run.Initialize();
  run.Evolve(static_cast<int>(number("Steps")));
  MPI_Finalize();
}
