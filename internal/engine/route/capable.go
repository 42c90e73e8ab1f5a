package route

import (
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
)

// capable returns the first thing that req needs and h cannot enforce.
func capable(h harness.Harness, req harness.Request) error {
	can := h.Capabilities()
	effort := "take the effort " + req.Effort
	if len(can.Efforts) > 0 {
		effort += " (it takes " + strings.Join(can.Efforts, ", ") + ")"
	}
	for _, need := range []struct {
		asked, has    bool
		code          fault.Code
		ability, flag string
	}{
		{req.Write, can.Write, "write_unsupported", "confine edits", "--write"},
		{
			req.Network != "" && req.Network != harness.NetworkNone, slices.Contains(can.Networks, req.Network),
			"network_unsupported", "enforce the network mode " + string(req.Network), "--network",
		},
		{req.Effort != "", slices.Contains(can.Efforts, req.Effort), "effort_unsupported", effort, "--effort"},
		{len(req.OutputSchema) > 0, can.OutputSchema, "output_schema_unsupported", "return structured output", "--output-schema"},
		{len(req.AllowTools) > 0, can.AllowTools, "tool_list_unsupported", "keep to a list of allowed tools", "--allow-tool"},
		{len(req.DenyTools) > 0, can.DenyTools, "tool_list_unsupported", "deny tools by name", "--deny-tool"},
		{req.Subagents, can.Subagents, "subagents_unsupported", "start subagents", "--allow-subagents"},
		{len(req.MCPServers) > 0, can.MCP, "mcp_unsupported", "use MCP servers", "--mcp-server"},
		{len(req.Connections) > 0, can.MCP, "mcp_unsupported", "use connected tools", "--connect"},
		{req.MCPAccess == harness.MCPGovernedWrite, can.MCP, "mcp_unsupported", "use MCP servers", "--mcp-access"},
		{len(req.Secrets) > 0, can.Secrets, "secrets_unsupported", "hand secrets to commands", "--secret"},
		{req.Budget.MaxTokens > 0, can.Usage, "budget_unsupported", "report its tokens", "--max-tokens"},
		{req.Budget.MaxCostUSD > 0, can.Usage, "budget_unsupported", "report its tokens", "--max-cost"},
	} {
		if need.asked && !need.has {
			return fault.New(need.code, "%s cannot %s", h.Name(), need.ability).
				Fix("Change or drop %s, or choose a harness that supports it; `reins harnesses` shows which do.", need.flag)
		}
	}
	return nil
}
