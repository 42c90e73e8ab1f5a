package job

// Wait returns once b's drains have ended by themselves.
func Wait(b *Background) { b.running.Wait() }
