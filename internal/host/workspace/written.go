package workspace

import "time"

// WrittenSince reports whether a file was written, moved or removed since a
// time. It goes by the change time, which no program can set back; for a file
// that is gone, by that of the nearest folder.
func (w *Workspace) WrittenSince(path string, since time.Time) bool {
	s := statter{root: w.Root}
	defer s.close()
	for ; path != ""; path = parent(path) {
		if found, err := s.stamp(path); err == nil {
			return found.ctime >= since.UnixNano()
		}
	}
	found, err := s.stamp(".")
	return err != nil || found.ctime >= since.UnixNano()
}

// HeadMovedSince reports whether a commit, a switch of branch or the like may have
// happened since a time. It goes by HEAD's reflog file, not by the dates in it.
func (w *Workspace) HeadMovedSince(since time.Time) bool {
	const tick = 10 * time.Millisecond // a file's times may lag behind the clock by this
	git := Workspace{Location: Location{Root: w.GitDir}}
	return git.WrittenSince("logs/HEAD", since.Add(-tick))
}
