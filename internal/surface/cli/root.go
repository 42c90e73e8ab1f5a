package cli

import "github.com/spf13/cobra"

// root returns the tree of commands. Given the name of one it holds no other,
// since building them all would be a sixth of the time that a start takes.
func (c *cli) root(name string) *cobra.Command {
	root := &cobra.Command{
		Use:           "reins",
		Short:         "One memory, exact permissions and host-verified results for coding agents",
		Example:       firstSteps,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print one JSON object")
	root.PersistentFlags().StringVar(&c.workspace, "workspace", "", "act on `DIR` instead of the current folder")

	sections := c.sections()
	for _, s := range sections {
		if build := s.commands[name]; build != nil {
			root.AddCommand(build())
			return root
		}
	}
	for _, s := range sections {
		root.AddGroup(&cobra.Group{ID: s.title, Title: s.title + ":"})
		for _, build := range s.commands {
			cmd := build()
			cmd.GroupID = s.title
			root.AddCommand(cmd)
		}
	}
	addHelp(root, setUp)
	return root
}

// A section is the commands for one job, as the help groups them.
type section struct {
	title    string
	commands builders
}

type builders map[string]func() *cobra.Command

const setUp = "Set up"

func (c *cli) sections() []section {
	return []section{
		{"In your agent", builders{
			"install":   c.installCommand,
			"uninstall": c.uninstallCommand,
			"pause":     c.pauseCommand,
			"resume":    c.resumeCommand,
			"mcp":       c.mcpCommand,
		}},
		{"Run agents", builders{
			"run":         c.runCommand,
			"runs":        c.runsCommand,
			"usage":       c.usageCommand,
			"stats":       c.trackRecordCommand,
			"show":        c.showCommand,
			"events":      c.eventsCommand,
			"trace":       c.traceCommand,
			"cancel":      c.cancelCommand,
			"retry":       c.retryCommand,
			"delete":      c.deleteCommand,
			"chat":        c.chatCommand,
			"agents":      c.agentsCommand,
			"connections": c.connectionsCommand,
			"approvals":   c.approvalsCommand,
			"approve":     c.approveCommand,
			"reject":      c.rejectCommand,
			"diff":        c.diffCommand,
			"apply":       c.applyCommand,
			"undo":        c.undoCommand,
			"discard":     c.discardCommand,
		}},
		{"Several agents", builders{
			"plan":     c.planCommand,
			"compare":  c.compareCommand,
			"race":     c.raceCommand,
			"cascade":  c.cascadeCommand,
			"panel":    c.panelCommand,
			"workflow": c.workflowCommand,
		}},
		{"Memory", builders{
			"remember":      c.rememberCommand,
			"recall":        c.recallCommand,
			"context":       c.contextCommand,
			"handoff":       c.handoffCommand,
			"precheck":      c.precheckCommand,
			"memory":        c.memoryCommand,
			"ingest":        c.ingestCommand,
			"conversations": c.conversationsCommand,
			"embeddings":    c.embeddingsCommand,
			"maintain":      c.maintainCommand,
			"sync":          c.syncCommand,
			"archive":       c.archiveCommand,
		}},
		{"Proof", builders{
			"init":    c.initCommand,
			"check":   c.checkCommand,
			"status":  c.statusCommand,
			"task":    c.taskCommand,
			"trust":   c.trustCommand,
			"policy":  c.policyCommand,
			"bind":    c.bindCommand,
			"receipt": c.receiptCommand,
			"why":     c.whyCommand,
			"deliver": c.deliverCommand,
		}},
		{"Evaluate", builders{
			"judge": c.judgeCommand,
			"eval":  c.evalCommand,
		}},
		{"Serve", builders{
			"ui":      c.uiCommand,
			"serve":   c.serveCommand,
			"token":   c.tokenCommand,
			"audit":   c.auditCommand,
			"worker":  c.workerCommand,
			"workers": c.workersCommand,
		}},
		{setUp, builders{
			"demo":      c.demoCommand,
			"doctor":    c.doctorCommand,
			"harnesses": c.harnessesCommand,
			"models":    c.modelsCommand,
			"config":    c.configCommand,
			"backup":    c.backupCommand,
			"restore":   c.restoreCommand,
			"migrate":   c.migrateCommand,
			"version":   c.versionCommand,
			"hook":      c.hookCommand,
			"execute":   c.executeCommand,
		}},
	}
}
