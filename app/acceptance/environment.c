#include "app/acceptance/environment.h"

#include "app/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

/* Whole names, never prefixes: launchers keep keys and tokens under the same prefixes. */
static const char variables[] =
    "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_DEVICE_MAX_CONNECTIONS CUDA_LAUNCH_BLOCKING "
    "CUDA_MODULE_LOADING CUDA_MPS_ACTIVE_THREAD_PERCENTAGE "
    "NCCL_ALGO NCCL_PROTO NCCL_NET NCCL_NET_PLUGIN NCCL_NET_GDR_LEVEL NCCL_NET_GDR_READ "
    "NCCL_P2P_DISABLE NCCL_P2P_LEVEL NCCL_SHM_DISABLE NCCL_IB_DISABLE NCCL_IB_HCA "
    "NCCL_IB_GID_INDEX NCCL_IB_QPS_PER_CONNECTION NCCL_SOCKET_IFNAME NCCL_CROSS_NIC NCCL_BUFFSIZE "
    "NCCL_MIN_NCHANNELS NCCL_MAX_NCHANNELS NCCL_NVLS_ENABLE NCCL_PXN_DISABLE NCCL_CUMEM_ENABLE "
    "NCCL_DEBUG "
    "OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_coll OMPI_MCA_osc OMPI_MCA_io "
    "OMPI_MCA_opal_cuda_support OMPI_MCA_mpi_yield_when_idle OMPI_MCA_btl_tcp_if_include "
    "OMPI_MCA_hwloc_base_binding_policy "
    "MPICH_GPU_SUPPORT_ENABLED MPICH_GPU_IPC_ENABLED MPICH_OFI_NIC_POLICY MPICH_ASYNC_PROGRESS "
    "MPICH_SMP_SINGLE_COPY_MODE MPIR_CVAR_ENABLE_GPU MV2_USE_CUDA I_MPI_FABRICS I_MPI_OFFLOAD "
    "I_MPI_PIN_DOMAIN "
    "UCX_TLS UCX_NET_DEVICES UCX_RNDV_SCHEME UCX_RNDV_THRESH UCX_MAX_RNDV_RAILS UCX_MEMTYPE_CACHE "
    "UCX_IB_GPU_DIRECT_RDMA FI_PROVIDER FI_MR_CACHE_MONITOR FI_CXI_RX_MATCH_MODE "
    "OMP_NUM_THREADS OMP_PROC_BIND OMP_PLACES OMP_WAIT_POLICY SLURM_CPU_BIND_TYPE SLURM_MPI_TYPE";

/* The first of a key's variables that is set counts: Slurm's, then PBS's, then LSF's. */
static const struct {
  const char *key, *names;
} job_facts[] = {{"id", "SLURM_JOB_ID|PBS_JOBID|LSB_JOBID"},
                 {"name", "SLURM_JOB_NAME|PBS_JOBNAME|LSB_JOBNAME"},
                 {"partition", "SLURM_JOB_PARTITION|PBS_QUEUE|LSB_QUEUE"},
                 {"cluster", "SLURM_CLUSTER_NAME"},
                 {"nodes", "SLURM_JOB_NODELIST"}};

/* The object is NULL until it has a member. */
static void add_variable(json_t **object, const char *key, const char *name) {
  const char *value = getenv(name);
  if (value && !*object)
    *object = json_object();
  if (value && !json_object_get(*object, key))
    json_object_set_new(*object, key, p7_json_text(value));
}

static json_t *variables_json(void) {
  json_t *found = NULL;
  char names[sizeof variables], *rest = names;
  memcpy(names, variables, sizeof variables);
  for (const char *name; (name = strsep(&rest, " "));)
    add_variable(&found, name, name);
  return found;
}

static json_t *job_json(void) {
  json_t *job = NULL;
  for (int fact = 0; fact < P7_COUNT_OF(job_facts); fact++)
    for (int k = 0; *p7_choice_word(job_facts[fact].names, k).text; k++)
      add_variable(&job, job_facts[fact].key, p7_choice_word(job_facts[fact].names, k).text);
  return job;
}

static void print_for_shell(FILE *line, const char *word) {
  static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                              "0123456789_-+=.,:/%@";
  const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
  fputs(quote, line);
  for (; *word; word++)
    fprintf(line, *word == '\'' ? "'\\%c'" : "%c", *word);
  fputs(quote, line);
}

static json_t *command_json(int argc, char **argv) {
  char *text = NULL;
  size_t size = 0;
  FILE *line = open_memstream(&text, &size);
  for (int k = 0; line && k < argc; k++) {
    fputs(k ? " " : "", line);
    print_for_shell(line, argv[k]);
  }
  json_t *command = line && !fclose(line) ? p7_json_text(text) : json_null();
  free(text);
  return command;
}

/* Linux names the model on x86; elsewhere the architecture has to do. */
static json_t *cpu_json(void) {
  struct utsname system = {0};
  uname(&system);
  char line[256], model[sizeof line] = "";
  FILE *file = fopen("/proc/cpuinfo", "r");
  while (file && !*model && fgets(line, sizeof line, file))
    sscanf(line, "model name : %255[^\n]", model);
  if (file)
    fclose(file);
  return p7_json_text(*model ? model : system.machine);
}

json_t *p7_environment_json(int argc, char **argv) {
  p7_word date;
  struct tm utc;
  strftime(date.text, sizeof date.text, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
  return json_pack("{ss so so so* so*}", "date", date.text, "command", command_json(argc, argv),
                   "cpu", cpu_json(), "job", job_json(), "variables", variables_json());
}
