// Devices, queues and timers.
#include <thread>

#include "check.h"

TEST(the_devices_are_those_that_ucl_would_choose) {
  auto info = ucl_parts::blank<ucl_device_info>();
  ucl_device_describe(ucl_parts::make<ucl_device>(ucl_open, "default").get(), &info);
  EXPECT(device.num_platforms(), 1);
  EXPECT(device.set(0), UCL_SUCCESS);
  EXPECT(device.name(), info.name);
  EXPECT(device.gigabytes(0), static_cast<double>(info.total_memory) / 1073741824);
  EXPECT(device.device_type_name(), info.kind == UCL_KIND_GPU ? "GPU" : "CPU");
  EXPECT(device.group_size_dim(2), info.max_block[2]);
  EXPECT(device.arch() >= 5, std::string(info.backend) == "cuda");
}

TEST(a_platform_names_its_vendor_only_if_items_can_work_in_lockstep) {
  const std::string name = device.platform_name();
  EXPECT(name == "ucl host" || name == "ucl opencl", !device.has_subgroup_support());
  EXPECT(device.preferred_fp32_width() > 1, device.has_subgroup_support());
}

TEST(a_device_that_is_not_there_is_refused) {
  EXPECT_STATUS(device.set(99), UCL_ERROR, "there is no device 99");
  EXPECT_STATUS(device.set_platform(1), UCL_ERROR, "UCL_DEVICE");
  EXPECT_STATUS(device.auto_set_platform(UCL_GPU, "apple"), UCL_ERROR, "not that of apple");
  EXPECT_END(device.cq(1), "there is no queue 1");

  const std::string chosen = std::getenv("UCL_DEVICE") ? std::getenv("UCL_DEVICE") : "";
  setenv("UCL_DEVICE", "abacus", 1);
  UCL_Device none;
  setenv("UCL_DEVICE", chosen.c_str(), 1);
  EXPECT(none.num_platforms() + none.num_devices(), 0);
  EXPECT_STATUS(none.auto_set_platform(), UCL_ERROR, "abacus");
  EXPECT_END(none.name(), "abacus");
}

TEST(queues_are_ordered_by_the_memory_that_they_use) {
  UCL_Vector<int, int> values(1 << 20, device);
  UCL_H_Vec<int> result(1 << 20, device);
  count_from(0, values);
  device.push_command_queue();
  EXPECT(device.num_queues(), 2);
  values.update_device(true);
  ucl_copy(result, values.device, device.cq(1));
  device.sync();
  EXPECT(result[(1 << 20) - 1], (1 << 20) - 1);

  device.set_command_queue(1);
  UCL_D_Vec<int> later(2, device);
  EXPECT(later.cq() == device.cq(1), true);
  device.pop_command_queue();
  EXPECT(device.cq() == values.cq(), true);
  EXPECT(later, "0 0");
}

TEST(a_timer_measures_its_last_interval_and_adds_it_when_asked) {
  UCL_Timer timer(device);
  EXPECT(timer.time(), 0);
  timer.start();
  timer.sync_start();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  timer.stop();
  const double seconds = timer.add_to_total();
  EXPECT(seconds > 0.019, true);
  EXPECT(timer.time(), 1000 * seconds);
  timer.add_time_to_total(500);
  timer.zero();
  timer.add_to_total();
  EXPECT(timer.total_seconds(), seconds + 0.5);
  timer.zero_total();
  EXPECT(timer.total_time(), 0);
}

TEST(a_timer_waits_for_its_work_with_profiling_on_or_off) {
  for (const bool is_timed : {true, false}) {
    device.configure_profiling(is_timed);
    device.set(0);
    UCL_Vector<int, int> values(1 << 22, device);
    values[(1 << 22) - 1] = 7;
    UCL_Timer timer(device);
    timer.start();
    values.update_host(true);
    timer.stop();
    timer.sync_stop();
    EXPECT(values[(1 << 22) - 1], 0);
    EXPECT(timer.seconds() > 0, is_timed);
  }
}
