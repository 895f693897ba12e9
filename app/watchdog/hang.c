#include "app/watchdog/hang.h"

#include "app/paths.h"
#include "app/report.h"
#include "io/partial.h"

static void describe(const p7_hang *hang, const char *awaited, char *message) {
  const p7_heartbeat *waiter = &hang->waiter, *culprit = hang->culprit;
  char who[32] = "a rank", wait[256] = "", cause[256] = "";
  if (waiter->rank >= 0)
    snprintf(who, sizeof who, "rank %d", waiter->rank);
  if (culprit)
    snprintf(cause, sizeof cause, "rank %d on host %s %s for %.1f s", culprit->rank, culprit->host,
             hang->symptom, hang->seconds);
  if (!culprit || culprit->rank != waiter->rank)
    snprintf(wait, sizeof wait, "%s on host %s has waited %.1f s for %s in phase %s%s", who,
             waiter->host, waiter->seconds, awaited, p7_phase_name(waiter->phase),
             culprit ? "; " : "");
  snprintf(message, P7_MESSAGE_SIZE, "the watchdog ends the job: %s%s", wait, cause);
}

static json_t *hang_json(const p7_hang *hang, const char *awaited, const json_t *report) {
  const p7_heartbeat *waiter = &hang->waiter, *culprit = hang->culprit;
  json_t *hung = json_null();
  if (culprit) {
    const json_t *bound = json_array_get(p7_report_get(report, "binding"), (size_t)culprit->rank);
    hung = json_pack("{si so sO? ss}", "rank", culprit->rank, "host", p7_json_text(culprit->host),
                     "uuid", p7_report_get(bound, "uuid"), "symptom", hang->symptom);
  }
  return json_pack("{so so ss ss sf so}", "rank",
                   waiter->rank < 0 ? json_null() : json_integer(waiter->rank), "host",
                   p7_json_text(waiter->host), "waited_for", awaited, "phase",
                   p7_phase_name(waiter->phase), "seconds", waiter->seconds, "hung", hung);
}

void p7_hang_report(const p7_hang *hang, json_t *report, const char *path) {
  /* If the hang is in MPI's last call, the whole report has been written. */
  json_t *written = *path && !p7_path_is_stream(path) ? json_load_file(path, 0, NULL) : NULL;
  if (p7_report_get(written, "watchdog")) {
    json_decref(written);
    return;
  }
  if (json_equal(p7_report_get(written, "environment.command"),
                 p7_report_get(report, "environment.command")))
    json_object_update(report, written);
  json_decref(written);

  const char *awaited = *hang->waiter.awaited ? hang->waiter.awaited : "progress";
  char message[P7_MESSAGE_SIZE];
  describe(hang, awaited, message);
  p7_report_set(report, "status", json_string(p7_status_word(P7_ERROR).text));
  p7_report_set(report, "message", p7_json_text(message));
  p7_report_set(report, "watchdog", hang_json(hang, awaited, report));
  json_array_append_new(p7_report_get(report, "figure_of_merit.reasons"),
                        json_string("the watchdog has ended the run"));
  p7_report_set(report, "figure_of_merit.valid", json_false());
  /* Past stdio, whose lock the main thread may hold. */
  dprintf(fileno(stderr), "poisson7: %s\n", message);
  p7_partial_abandon();
  p7_context *ctx = *path ? p7_context_create(MPI_COMM_NULL, NULL, NULL) : NULL;
  if (ctx)
    p7_paths_write_report(ctx, path, report, false);
  p7_context_destroy(ctx);
}
