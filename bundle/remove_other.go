//go:build !windows

package bundle

import "os"

func remove(root *os.Root, name string) error    { return root.Remove(name) }
func removeAll(root *os.Root, name string) error { return root.RemoveAll(name) }
