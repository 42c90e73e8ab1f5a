package llm

import "github.com/reins/reins/harness"

// Beyond returns what u counts that v does not. No figure is negative.
func Beyond(u, v harness.Usage) harness.Usage {
	return harness.Usage{
		InputTokens:      max(u.InputTokens-v.InputTokens, 0),
		CacheReadTokens:  max(u.CacheReadTokens-v.CacheReadTokens, 0),
		CacheWriteTokens: max(u.CacheWriteTokens-v.CacheWriteTokens, 0),
		OutputTokens:     max(u.OutputTokens-v.OutputTokens, 0),
	}
}
