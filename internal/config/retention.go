package config

// Retention says how long what runs leave behind is kept, in days on which Reins was used.
type Retention struct {
	WorkDays    int `toml:"work_days" default:"30" help:"Days of use after which a finished run's snapshots and worktree, and unused caches, are removed; 0 is never."`
	HistoryDays int `toml:"history_days" default:"180" help:"Days of use after which runs, sessions, their events, ended tasks and checks are removed; 0 is never."`
	AuditDays   int `toml:"audit_days" default:"365" help:"Days of use after which this machine's entries leave the audit log; 0 is never."`
}
