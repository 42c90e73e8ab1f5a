package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/app"
)

func (c *cli) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE|FOLDER",
		Short: "Write runs, memory, settings and keys to one archive",
		Long: `Write runs, memory, snapshots, settings and keys to one archive, with checksums.

Agents may go on working meanwhile. In a folder, the archive gets a dated name;
a name that ends in a slash is a folder, and is made if it is missing.
The archive is not encrypted, so keep it as you would keep a private key.`,
		Example: "  reins backup ~/backups/\n  reins backup --no-keys /tmp/reins.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	noKeys := cmd.Flags().Bool("no-keys", false, "leave out the keys, the logins and config.toml")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		b, err := a.Backup(ctx, args[0], !*noKeys)
		if err != nil {
			return err
		}
		return c.printBackup("Wrote", b)
	})
	return cmd
}

func (c *cli) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Verify a backup and put it in place, keeping what it replaces",
		Long: `Verify a backup and put it in place, keeping what it replaces.

It refuses while a run or another Reins process is using the home folder.
No checkout is changed.`,
		Example: "  reins restore --dry-run reins.tar.gz\n  reins restore reins.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only verify it, and say what it holds")
	cmd.RunE = c.do(func(ctx context.Context, a *app.App, args []string) error {
		b, err := a.Restore(ctx, args[0], *dryRun)
		if err != nil {
			return err
		}
		if *dryRun {
			return c.printBackup("Verified", b)
		}
		return c.printBackup("Restored", b)
	})
	return cmd
}

func (c *cli) printBackup(did string, b app.Backup) error {
	return c.print(struct {
		OK bool `json:"ok"`
		app.Backup
	}{true, b}, func(w io.Writer) {
		fmt.Fprintf(w, "%s %s, of %s.\n", did, b.Path, b.CreatedAt.Local().Format(time.DateTime))
		fmt.Fprintf(w, "It holds runs (%d) with their snapshots, receipts (%d), records (%d) and messages (%d).\n",
			b.Holds["runs"], b.Holds["receipts"], b.Holds["records"], b.Holds["messages"])
		if b.Keys {
			fmt.Fprintln(w, "Your keys, logins and settings are in it, unencrypted.")
		} else {
			fmt.Fprintln(w, "No keys, logins or settings are in it.")
		}
		if b.Replaced != "" {
			fmt.Fprintf(w, "What it replaced is in %s.\n", b.Replaced)
		}
		if b.Server != "" {
			fmt.Fprintf(w, "The settings name %s, which was not changed. `reins migrate --from local --to URL` fills it.\n", b.Server)
		}
	})
}
