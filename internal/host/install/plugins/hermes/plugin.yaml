name: reins
version: 0.1.0
description: "The memory that Reins shares among your agents. It needs only the reins binary."
