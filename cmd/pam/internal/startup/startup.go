// Package startup puts off the first collection. The libraries allocate some megabytes as they are initialised, and collecting
// that took a third of a short command's time. Go initialises this package before them, because it imports so little.
package startup

import (
	"os"
	"runtime/debug"
)

// growth makes the first collection come at 20 MB, where it would come at 4. It holds until main sets the pace.
const growth = 500

func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(growth)
	}
}
