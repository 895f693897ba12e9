#include "app/acceptance/per_rank.h"

#include "app/report.h"

#include <stdlib.h>

void p7_per_rank_gather(p7_run *run, json_t *facts) {
  p7_context *ctx = p7_solver_context(run->solver);
  const p7_rank_binding *own = p7_own_binding(run);
  json_t *entry = json_pack("{si so ss?}", "rank", p7_context_rank(run->world), "host",
                            p7_json_text(own->host), "uuid", p7_text_or_null(own->uuid));
  json_object_update(entry, facts);
  json_decref(facts);
  int size = (int)json_dumpb(entry, NULL, 0, JSON_COMPACT) + 1;
  p7_all_reduce(ctx, &size, 1, MPI_INT, MPI_MAX);
  /* Outside the arena, which a run may have filled. Only rank 0 needs room for all. */
  const size_t count = p7_context_rank(ctx) == 0 ? (size_t)p7_context_ranks(ctx) : 0;
  char *texts = calloc(count + 1, (size_t)size + 1);
  if (!texts)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory for the ranks' measurements");
  if (p7_agree(ctx) && texts) {
    json_dumpb(entry, texts, (size_t)size, JSON_COMPACT);
    MPI_Gather(texts, size, MPI_CHAR, texts + size, size, MPI_CHAR, 0, p7_context_comm(ctx));
    json_t *all = p7_report_get(run->report, "per_rank");
    for (size_t k = 0; k < count; k++) {
      json_t *received = json_loads(texts + (k + 1) * (size_t)size, 0, NULL);
      if (k == json_array_size(all))
        json_array_append_new(all, json_object());
      json_object_update(json_array_get(all, k), received);
      json_decref(received);
    }
  }
  free(texts);
  json_decref(entry);
}
