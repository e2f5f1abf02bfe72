#include "cmd/completion/completion.h"

#include <gtest/gtest.h>

namespace ballast::cmd {
namespace {

TEST(Completion, FollowsTheCommandsAndTheirFlags) {
  EXPECT_TRUE(complete({"val"}).starts_with("validate\t"));
  EXPECT_TRUE(complete({"-n", "shop", "plan", "--li"}).starts_with("--live\t"));
  EXPECT_TRUE(complete({"evacuate", "zone=a", "--dr"}).starts_with("--dry-run\t"));
  EXPECT_EQ(complete({"plan", "-o", ""}), "json\nyaml\n:4\n");
  EXPECT_EQ(complete({"plan", "--output=y"}), "yaml\n:4\n");
  EXPECT_EQ(complete({"plan", "-f", "de"}), ":0\n");
  EXPECT_EQ(complete({"plan", "--replicas", ""}), ":4\n");
  EXPECT_EQ(complete({"completion", "z"}), "zsh\n:4\n");
}

TEST(Completion, FollowsACommandOfTwoWords) {
  EXPECT_EQ(complete({"que"}).find("import\t"), std::string::npos);
  EXPECT_TRUE(complete({"queues", "im"}).starts_with("import\t"));
  EXPECT_TRUE(complete({"queues", "import", "--ya"}).starts_with("--yarn\t"));
  EXPECT_EQ(complete({"queues", "--ya"}), ":4\n");
}

}  // namespace
}  // namespace ballast::cmd
