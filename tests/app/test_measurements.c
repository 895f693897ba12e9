/* The GPUs' sensors, the search for outliers and the rounds' checksum, none against a clock. */
#include "app/acceptance/outliers.h"
#include "app/acceptance/sensors.h"
#include "app/report.h"
#include "io/checksum.h"
#include "io/path.h"
#include "tests/support/harness.h"

static p7_path mock_library(p7_context *ctx) {
  return p7_path_format(ctx, "%s/p7_mock_nvml.so",
                        p7_path_folder(p7_path_target("/proc/self/exe").text).text);
}

static json_t *watch(p7_context *ctx, const char *uuid) {
  p7_sensors *sensors = p7_sensors_open(mock_library(ctx).text, uuid);
  assert_non_null(sensors);
  json_t *driver = p7_sensors_driver(sensors);
  assert_string_equal(json_string_value(driver), "123.45.06");
  json_decref(driver);
  p7_sensors_start(sensors);
  json_t *gpu = p7_sensors_stop(sensors, 10);
  p7_sensors_close(sensors);
  return gpu;
}

static json_t *rank_entry(int rank, const char *key, json_t *value) {
  return json_pack("{si ss so si so}", "rank", rank, "host", "node", "uuid",
                   json_sprintf("GPU-%d", rank), "work", 1, key, value);
}

static void reads_the_gpu_of_a_uuid(void **state) {
  json_t *sound = watch(*state, "GPU-sound"), *hot = watch(*state, "GPU-hot"),
         *small = watch(*state, "GPU-small");
  assert_true(p7_report_real(sound, "sm_mhz.least") == 1980);
  assert_true(p7_report_real(sound, "memory_mhz.most") == 3201);
  assert_true(p7_report_real(sound, "watts.mean") == 594);
  assert_true(p7_report_real(hot, "celsius.most") == 93);
  assert_true(p7_report_real(sound, "joules_per_solve") == 25);
  assert_true(p7_report_real(sound, "ecc_corrected") == 0);
  assert_int_equal(json_array_size(p7_report_get(sound, "throttling")), 1);
  assert_true(json_is_null(p7_report_get(small, "joules_per_solve")));
  assert_true(json_is_null(p7_report_get(small, "ecc_corrected")));

  json_t *ranks = json_pack("[ooo]", rank_entry(0, "gpu", sound), rank_entry(1, "gpu", hot),
                            rank_entry(2, "gpu", small));
  json_t *outliers = json_array();
  p7_outliers_by_sensors(outliers, ranks);
  assert_int_equal(json_array_size(outliers), 1);
  assert_string_equal(p7_report_text(json_array_get(outliers, 0), "uuid"), "GPU-1");
  assert_string_equal(p7_report_text(json_array_get(outliers, 0), "reason"),
                      "its GPU had 2 corrected and 0 uncorrected ECC errors; its GPU was "
                      "throttled (hardware_thermal)");
  json_decref(outliers);
  json_decref(ranks);
}

static void does_without_a_driver(void **state) {
  assert_null(p7_sensors_open("libno-such-driver.so", "GPU-sound"));
  assert_null(p7_sensors_open("libm.so.6", "GPU-sound"));
  assert_null(p7_sensors_open(mock_library(*state).text, "GPU-other"));
  assert_null(p7_sensors_open(mock_library(*state).text, ""));
}

/* The ranks that are named, as digits in their order. */
static p7_word named(p7_gauge gauge, int count, const double *values) {
  json_t *ranks = json_array(), *outliers = json_array();
  for (int rank = 0; rank < count; rank++)
    json_array_append_new(ranks, rank_entry(rank, gauge.key, p7_json_real(values[rank])));
  p7_outliers_by_gauge(outliers, ranks, &gauge);
  p7_word digits = {""};
  for (size_t k = 0; k < json_array_size(outliers); k++)
    digits.text[k] = (char)('0' + p7_report_integer(json_array_get(outliers, k), "rank"));
  json_decref(outliers);
  json_decref(ranks);
  return digits;
}

static void names_the_worst_rank_first(void **state) {
  (void)state;
  const p7_gauge rate = {"rate", NULL, "it", 2, 0, false},
                 steady = {"rate", NULL, "it", 2, 0, true};
  const p7_gauge time = {"seconds", "work", "it", 1.5, 0.3, false};
  assert_string_equal(named(rate, 2, (double[]){1, 4}).text, "0");
  assert_string_equal(named(rate, 2, (double[]){4, 1}).text, "1");
  assert_string_equal(named(rate, 2, (double[]){1, 1.9}).text, "");
  assert_string_equal(named(rate, 6, (double[]){9, 3, NAN, 1, 10, 11}).text, "31");
  assert_string_equal(named(steady, 5, (double[]){100, 101, 75, 99, 100}).text, "2");
  assert_string_equal(named(steady, 5, (double[]){100, 120, 75, 85, 110}).text, "");
  assert_string_equal(named(time, 2, (double[]){1, 4}).text, "1");
  assert_string_equal(named(time, 2, (double[]){0.01, 0.04}).text, "");
}

static void a_checksum_sees_every_bit(void **state) {
  enum { COUNT = 3000 };
  static double values[COUNT];
  for (int k = 0; k < COUNT; k++)
    values[k] = 1.0 / (k + 1);
  uint64_t before = 0;
  for (int bit = 0; bit < 64; bit++) {
    ((unsigned char *)&values[bit * 47])[bit / 8] ^= (unsigned char)(1 << bit % 8);
    const double *device = p7_test_to_device(*state, values, COUNT, sizeof *values);
    const uint64_t sum = p7_checksum_device_array(*state, device, COUNT);
    assert_true(sum == p7_checksum_array(values, COUNT) && sum != before);
    before = sum;
  }
}

P7_SUITE(measurements, P7_TEST(reads_the_gpu_of_a_uuid), P7_TEST(does_without_a_driver),
         P7_TEST(names_the_worst_rank_first), P7_TEST(a_checksum_sees_every_bit))
