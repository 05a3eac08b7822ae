// UCL_Device: the devices that UCL_DEVICE chooses, as one platform, and the queues of one of them.
#ifndef UCL_GERYON_DEVICE_H
#define UCL_GERYON_DEVICE_H

#include <algorithm>
#include <cctype>
#include <climits>
#include <deque>
#include <iostream>
#include <vector>

#include "queue.h"

enum UCL_DEVICE_TYPE { UCL_DEFAULT, UCL_CPU, UCL_GPU, UCL_ACCELERATOR };

namespace ucl_geryon {

class UCL_Device {
  // In place of a device's number: the one that is set.
  enum { current = -1 };

 public:
  // With no device, the first call that needs one says why.
  UCL_Device() {
    size_t count = 0;
    ucl_status status = ucl_devices("default", nullptr, 0, &count);
    infos_.assign(count, ucl_parts::blank<ucl_device_info>());
    if (status == UCL_OK) status = ucl_devices("default", infos_.data(), count, &count);
    if (status != UCL_OK) {
      infos_.clear();
      absence_ = ucl_last_message();
    }
  }

  int num_platforms() const { return infos_.empty() ? 0 : 1; }
  int num_devices() const { return static_cast<int>(infos_.size()); }
  int device_num() const { return number_; }

  // Callers take a vendor's name here to mean that items run in lockstep, so it is there only if
  // sub-groups make that safe.
  std::string platform_name() const {
    const std::string vendor = has_subgroup_support() ? std::string(", ") + info(current).vendor : "";
    return std::string("ucl ") + info(current).backend + vendor;
  }

  int set_platform(int number) {
    if (infos_.empty()) return ucl_parts::refuse(UCL_ERROR, absence_);
    if (number == 0) return UCL_SUCCESS;
    return ucl_parts::refuse(UCL_ERROR, "there is only platform 0; choose its devices with UCL_DEVICE");
  }

  int set_platform_accelerator(int number = -1) { return set_platform(std::max(number, 0)); }

  // The type and the counts are preferences among platforms. A vendor is a demand.
  int auto_set_platform(UCL_DEVICE_TYPE = UCL_GPU, const std::string &vendor = "", int = -1, int = -1) {
    if (infos_.empty()) return set_platform(0);
    const std::string name = platform_name();
    const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    if (std::search(name.begin(), name.end(), vendor.begin(), vendor.end(), alike) != name.end()) return UCL_SUCCESS;
    return ucl_parts::refuse(UCL_ERROR, "the platform is `" + name + "`, not that of " + vendor +
                                            "; name no vendor, or choose another with UCL_DEVICE");
  }

  // Whether the queues that are made from now on can be timed.
  void configure_profiling(bool is_timed) { is_timed_ = is_timed; }

  // Opens a device, with one queue.
  int set(int number) {
    if (!has(number)) return ucl_parts::refuse(UCL_ERROR, why_not(number));
    ucl_device *device = nullptr;
    if (ucl_open(info(number).id, &device) != UCL_OK) return ucl_parts::refuse(UCL_ERROR, ucl_last_message());
    queues_.assign(1, std::make_shared<ucl_parts::Queue>(ucl_parts::own(device), is_timed_));
    number_ = number;
    default_queue_ = 0;
    return UCL_SUCCESS;
  }

  void clear() { queues_.clear(); }

  command_queue &cq() { return cq(default_queue_); }

  // It opens device 0 if none is set.
  command_queue &cq(int index) {
    if (queues_.empty() && set(number_) != UCL_SUCCESS) ucl_parts::fail("no device is set");
    if (index < 0 || index >= num_queues()) ucl_parts::fail("there is no queue " + std::to_string(index));
    return queues_[static_cast<size_t>(index)];
  }

  int num_queues() const { return static_cast<int>(queues_.size()); }
  void push_command_queue() { queues_.push_back(std::make_shared<ucl_parts::Queue>(cq()->device, is_timed_)); }

  void pop_command_queue() {
    if (num_queues() > 1) queues_.pop_back();
    if (default_queue_ >= num_queues()) default_queue_ = 0;
  }

  void set_command_queue(int index) {
    cq(index);
    default_queue_ = index;
  }

  void sync() { sync(default_queue_); }

  // Queue 0 stands for CUDA's default stream, which waits for the others.
  void sync(int index) {
    cq(index)->finish();
    for (int other = 1; index == 0 && other < num_queues(); other++) cq(other)->finish();
  }

  std::string name(int i = current) const { return info(i).name; }

  UCL_DEVICE_TYPE device_type(int i = current) const {
    switch (info(i).kind) {
      case UCL_KIND_CPU: return UCL_CPU;
      case UCL_KIND_GPU: return UCL_GPU;
      case UCL_KIND_ACCELERATOR: return UCL_ACCELERATOR;
      default: return UCL_DEFAULT;
    }
  }

  std::string device_type_name(int i = current) const {
    const char *const names[] = {"DEFAULT", "CPU", "GPU", "ACCELERATOR"};
    return names[device_type(i)];
  }

  bool double_precision(int i = current) const { return (info(i).abilities & UCL_HAS_FP64) != 0; }
  unsigned cus(int i = current) const { return static_cast<unsigned>(info(i).compute_units); }
  unsigned cores(int i = current) const { return cus(i); }
  double clock_rate(int i = current) const { return static_cast<double>(info(i).clock_mhz) / 1e3; }
  double arch(int i = current) const { return static_cast<double>(info(i).cuda_architecture) / 10; }
  size_t bytes(int i = current) const { return info(i).total_memory; }
  double gigabytes(int i = current) const { return static_cast<double>(bytes(i)) / (1 << 30); }
  double free_gigabytes(int i = current) const { return static_cast<double>(free_bytes(i)) / (1 << 30); }
  size_t slm_size(int i = current) const { return info(i).max_local_memory; }
  size_t group_size(int i = current) const { return info(i).max_block_items; }
  size_t group_size_dim(int axis) const { return group_size_dim(current, axis); }
  size_t group_size_dim(int i, int axis) const { return axis >= 0 && axis < 3 ? info(i).max_block[axis] : 1; }

  size_t free_bytes(int i = current) const {
    uint64_t free = 0;
    ucl_parts::require(ucl_device_free_memory(ucl_parts::make<ucl_device>(ucl_open, info(i).id).get(), &free));
    return free;
  }

  // The host's sub-groups go through memory, so kernels are faster there without them.
  bool has_subgroup_support(int i = current) const {
    return info(i).sub_group_width > 1 && std::string(info(i).backend) != "host";
  }

  bool has_shuffle_support(int i = current) const { return has_subgroup_support(i); }

  int preferred_fp32_width(int i = current) const {
    return has_subgroup_support(i) ? static_cast<int>(info(i).sub_group_width) : 1;
  }

  int preferred_fp64_width(int i = current) const { return preferred_fp32_width(i); }

  // Containers have memory of their own on every device, so that a program behaves alike on all.
  bool shared_memory(int = current) const { return false; }
  bool sharing_supported(int = current) const { return true; }
  size_t max_pitch(int = current) const { return INT_MAX; }

  // ucl does not split devices.
  bool fission_equal(int = current) const { return false; }
  bool fission_by_counts(int = current) const { return false; }
  bool fission_by_affinity(int = current) const { return false; }
  int max_sub_devices(int = current) const { return 0; }

  void print_all(std::ostream &out) const {
    if (infos_.empty()) out << absence_ << '\n';
    for (int i = 0; i < num_devices(); i++) {
      out << "Device " << i << ": " << name(i) << " (" << info(i).id << "), " << device_type_name(i) << ", " << cus(i)
          << " compute units, " << clock_rate(i) << " GHz, " << gigabytes(i) << " GiB, "
          << (double_precision(i) ? "double" : "single") << " precision\n";
    }
  }

 private:
  bool has(int number) const { return number >= 0 && number < num_devices(); }

  std::string why_not(int number) const {
    if (infos_.empty()) return absence_;
    return "there is no device " + std::to_string(number) + "; UCL_DEVICE chooses " + std::to_string(num_devices());
  }

  const ucl_device_info &info(int i) const {
    const int number = i == current ? number_ : i;
    if (!has(number)) ucl_parts::fail(why_not(number));
    return infos_[static_cast<size_t>(number)];
  }

  std::vector<ucl_device_info> infos_;
  std::string absence_;
  // References to its elements outlast a push.
  std::deque<command_queue> queues_;
  int number_ = 0, default_queue_ = 0;
  bool is_timed_ = true;
};

}  // namespace ucl_geryon

#endif
