package integrations_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testenv"
)

// No chat service can be had, so these scripts make the calls of a gateway: one
// turn from each of two senders, of whom the first is listed.
const (
	hermesGateway = `
from plugins.memory import load_memory_provider
for sender in "12":
    p = load_memory_provider("reins")
    p.initialize(sender, platform="telegram", user_id=sender)
    print(sender, "recalled", "seventeen" in p.prefetch("heron") + p.handle_tool_call("reins_recall", {"query": "heron"}))
    p.sync_turn("from sender " + sender, "noted")
`
	openClawGateway = `
import plugin from "./.openclaw/extensions/reins/index.ts";
const on = {};
let tool;
plugin.register({pluginConfig: {senders: ["telegram:1"]}, logger: console, on: (name, f) => on[name] = f, registerTool: (f) => tool = f});
for (const senderId of "12") {
	const ctx = {channel: "telegram", senderId, sessionId: senderId};
	const added = await on.before_prompt_build({prompt: "heron, from sender " + senderId}, ctx);
	const offered = tool({messageChannel: "telegram", requesterSenderId: senderId});
	console.log(senderId, "recalled", Boolean(added || offered));
	await on.agent_end({success: true, messages: []}, ctx);
}
`
)

func TestOnlyListedSendersReachMemory(t *testing.T) {
	t.Parallel()
	check := func(r *rig, gateway ...string) {
		r.run("reins", "remember", "The heron nests by lock seventeen")
		if out := strings.ToLower(r.run(gateway...)); !strings.Contains(out, "1 recalled true") || !strings.Contains(out, "2 recalled false") {
			r.t.Errorf("the gateway said:\n%s", out)
		}
		if stored := r.run("reins", "conversations", "export"); !strings.Contains(stored, "sender 1") || strings.Contains(stored, "sender 2") {
			r.t.Errorf("these were stored:\n%s", stored)
		}
	}
	t.Run("hermes", func(t *testing.T) {
		r := newRig(t, testenv.Tool(t, "agents", "tools", "hermes-agent", "bin"))
		r.write(".hermes/config.yaml", "memory: {reins: {senders: ['telegram:1']}}")
		r.install("hermes", ".hermes/plugins")
		check(r, "python", "-c", hermesGateway)
	})
	t.Run("openclaw", func(t *testing.T) {
		r := newRig(t, testenv.Tool(t, "integrations", "runtime", "bin"))
		r.install("openclaw", ".openclaw/extensions")
		must(t, os.Symlink(testenv.Tool(t, "integrations", "node_modules"), filepath.Join(r.home, "node_modules")))
		check(r, "node", r.write("gateway.mjs", openClawGateway))
	})
}
