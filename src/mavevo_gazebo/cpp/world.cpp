// `_gz.World`: a Gazebo server that is stepped in this process, which is what makes it repeat.
#include <gz/msgs/double.pb.h>
#include <gz/msgs/image.pb.h>
#include <gz/msgs/laserscan.pb.h>
#include <gz/msgs/twist.pb.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <gz/common/Console.hh>
#include <gz/msgs/Utility.hh>
#include <gz/sim/Link.hh>
#include <gz/sim/Model.hh>
#include <gz/sim/Server.hh>
#include <gz/sim/System.hh>
#include <gz/sim/World.hh>
#include <gz/sim/components/AngularVelocityCmd.hh>
#include <gz/sim/components/LinearVelocityCmd.hh>
#include <gz/transport/Node.hh>
#include <map>
#include <mutex>

namespace {

namespace py = pybind11;
namespace sim = gz::sim;
using namespace py::literals;
using Triple = std::array<double, 3>;
using Quaternion = std::array<double, 4>;  // w, x, y, z

constexpr std::chrono::seconds kPatience{30};
const std::string kFenceTopic = "/mavevo/fence";

gz::math::Vector3d vector_of(const Triple& a) { return {a[0], a[1], a[2]}; }
Triple triple_of(const gz::math::Vector3d& a) { return {a.X(), a.Y(), a.Z()}; }

struct Access : sim::System, sim::ISystemConfigure {
  sim::Entity world = sim::kNullEntity;
  sim::EntityComponentManager* entities = nullptr;

  void Configure(const sim::Entity& entity, const std::shared_ptr<const sdf::Element>&,
                 sim::EntityComponentManager& manager, sim::EventManager&) override {
    world = entity, entities = &manager;
  }
};

// One scan's ranges as doubles, or one image's pixels.
struct Frame {
  double time;
  std::string data;
};

class World {
 public:
  explicit World(const std::string& sdf) {
    gz::common::Console::SetVerbosity(1);
    sim::ServerConfig config;
    config.SetSdfString(sdf);
    config.SetHeadlessRendering(true);
    config.SetSeed(1);
    server_ = std::make_unique<sim::Server>(config);
    server_->AddSystem(access_);
    if (!access_->entities) throw std::runtime_error("the world did not load");
    subscribe<gz::msgs::Double>(kFenceTopic, [this](const gz::msgs::Double&) {
      const std::lock_guard lock(mutex_);
      undelivered_ = false;
      changed_.notify_all();
    });
  }

  void send_twist(const std::string& topic, const Triple& linear, const Triple& angular) {
    gz::msgs::Twist twist;
    gz::msgs::Set(twist.mutable_linear(), vector_of(linear));
    gz::msgs::Set(twist.mutable_angular(), vector_of(angular));
    send(topic, twist);
  }

  void send_number(const std::string& topic, double value) {
    gz::msgs::Double number;
    number.set_data(value);
    send(topic, number);
  }

  void step(unsigned iterations) {
    // Gazebo delivers in order on one thread, so once this message is back, all commands are in.
    undelivered_ = true;
    send_number(kFenceTopic, 0);
    wait([&] { return !undelivered_; }, "commands were not delivered");
    if (!server_->Run(true, iterations, false)) throw std::runtime_error("the server stopped");
  }

  void place(const std::string& name, const Triple& position, const Quaternion& q) {
    model(name).SetWorldPoseCmd(entities(), {vector_of(position), {q[0], q[1], q[2], q[3]}});
  }

  // Gives each model a velocity, in its own frame, for one iteration. Then physics has it.
  void launch(const std::map<std::string, Triple>& velocities) {
    using sim::components::AngularVelocityCmd, sim::components::LinearVelocityCmd;
    for (const auto& [name, velocity] : velocities) {
      entities().SetComponentData<LinearVelocityCmd>(model(name).Entity(), vector_of(velocity));
      entities().SetComponentData<AngularVelocityCmd>(model(name).Entity(), {});
    }
    step(1);
    for (const auto& [name, velocity] : velocities) {
      entities().RemoveComponent<LinearVelocityCmd>(model(name).Entity());
      entities().RemoveComponent<AngularVelocityCmd>(model(name).Entity());
    }
  }

  // The position, the orientation, and the linear and angular velocity in the model's own frame.
  std::tuple<Triple, Quaternion, Triple, Triple> state(const std::string& name) {
    const sim::Link body(model(name).CanonicalLink(entities()));
    body.EnableVelocityChecks(entities());
    const gz::math::Pose3d pose = body.WorldPose(entities()).value();
    const auto& q = pose.Rot();
    return {triple_of(pose.Pos()),
            {q.W(), q.X(), q.Y(), q.Z()},
            triple_of(q.RotateVectorReverse(body.WorldLinearVelocity(entities()).value())),
            triple_of(q.RotateVectorReverse(body.WorldAngularVelocity(entities()).value()))};
  }

  void watch_scan(const std::string& topic) {
    subscribe<gz::msgs::LaserScan>(topic, [this, topic](const gz::msgs::LaserScan& scan) {
      const auto* ranges = reinterpret_cast<const char*>(scan.ranges().data());
      keep(topic, scan.header(), {ranges, sizeof(double) * scan.ranges_size()});
    });
  }

  void watch_image(const std::string& topic) {
    subscribe<gz::msgs::Image>(topic, [this, topic](const gz::msgs::Image& image) {
      keep(topic, image.header(), image.data());
    });
  }

  // The time and data of the first frame that is no older than `time`.
  py::tuple frame(const std::string& topic, double time) {
    Frame found;
    {
      const py::gil_scoped_release unlocked;
      const auto arrived = [&] {
        std::deque<Frame>& frames = frames_[topic];
        while (!frames.empty() && frames.front().time < time) frames.pop_front();
        if (!frames.empty()) found = frames.front();
        return !frames.empty();
      };
      wait(arrived, "nothing was rendered on " + topic);
    }
    return py::make_tuple(found.time, py::bytes(found.data));
  }

 private:
  sim::EntityComponentManager& entities() { return *access_->entities; }

  sim::Model model(const std::string& name) {
    const sim::Entity found = sim::World(access_->world).ModelByName(entities(), name);
    if (found == sim::kNullEntity) throw std::runtime_error("there is no model " + name);
    return sim::Model(found);
  }

  template <class Message>
  void subscribe(const std::string& topic, std::function<void(const Message&)> callback) {
    if (!node_.Subscribe(topic, callback)) throw std::runtime_error("cannot subscribe to " + topic);
  }

  template <class Message>
  void send(const std::string& topic, const Message& message) {
    auto& publisher = publishers_[topic];
    if (!publisher) publisher = node_.Advertise<Message>(topic);
    // Gazebo goes on without a plugin that it cannot load.
    if (!publisher.HasConnections()) throw std::runtime_error("no plugin listens on " + topic);
    publisher.Publish(message);
  }

  template <class Condition>
  void wait(Condition condition, const std::string& failure) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kPatience, condition)) throw std::runtime_error(failure);
  }

  void keep(const std::string& topic, const gz::msgs::Header& header, std::string data) {
    const std::lock_guard lock(mutex_);
    frames_[topic].push_back(
        {header.stamp().sec() + 1e-9 * header.stamp().nsec(), std::move(data)});
    changed_.notify_all();
  }

  // In this order, so that callbacks end before what they use does.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool undelivered_ = false;
  std::map<std::string, std::deque<Frame>> frames_;
  gz::transport::Node node_;
  std::map<std::string, gz::transport::Node::Publisher> publishers_;
  const std::shared_ptr<Access> access_ = std::make_shared<Access>();
  std::unique_ptr<sim::Server> server_;
};

}  // namespace

PYBIND11_MODULE(_gz, module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::runtime_error& error) {
      PyErr_SetString(py::module_::import("mavevo.errors").attr("RunError").ptr(), error.what());
    }
  });
  const auto unlocked = py::call_guard<py::gil_scoped_release>();
  py::class_<World>(module, "World")
      .def(py::init<const std::string&>(), "sdf"_a, unlocked)
      .def("send_twist", &World::send_twist, "topic"_a, "linear"_a, "angular"_a)
      .def("send_number", &World::send_number, "topic"_a, "value"_a)
      .def("step", &World::step, "iterations"_a, unlocked)
      .def("place", &World::place, "name"_a, "position"_a, "orientation"_a)
      .def("launch", &World::launch, "velocities"_a, unlocked)
      .def("state", &World::state, "name"_a)
      .def("watch_scan", &World::watch_scan, "topic"_a)
      .def("watch_image", &World::watch_image, "topic"_a)
      .def("frame", &World::frame, "topic"_a, "time"_a);
}
