// Package release names this build of pam.
package release

// Version is the release's semantic version.
const Version = "0.2.0"

// Agent is the name/semver form that PAM's exported_by and extractor take.
const Agent = "pam/" + Version
