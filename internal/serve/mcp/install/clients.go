// Package install enters the MCP server in the settings of the programs that start it.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/pam/pam/internal/text/plain"
)

// A Client is a program that can start an MCP server.
type Client struct {
	Name, Title string
	// Next is what the person does for the client to take up a new entry.
	Next string
	// section is the key under which the settings list the servers.
	section string
	// typed is whether an entry names its transport.
	typed  bool
	syntax syntax
	path   func(System) string
}

// clients lists those that can be set up.
var clients = []Client{
	{
		Name: "claude-desktop", Title: "Claude Desktop", Next: "Quit Claude Desktop fully and open it again",
		section: "mcpServers", syntax: jsonSyntax{},
		path: func(s System) string {
			folder := s.applicationData()
			if s.ClaudePackage != "" {
				folder = s.join(s.ClaudePackage, "LocalCache", "Roaming")
			}
			return s.join(folder, "Claude", "claude_desktop_config.json")
		},
	},
	{
		Name: "claude-code", Title: "Claude Code", Next: "Start a new session of Claude Code, where /mcp lists the server",
		section: "mcpServers", typed: true, syntax: jsonSyntax{},
		path: func(s System) string { return s.join(cmp.Or(s.Getenv("CLAUDE_CONFIG_DIR"), s.Home), ".claude.json") },
	},
	{
		Name: "cursor", Title: "Cursor", Next: "Restart Cursor",
		section: "mcpServers", syntax: jsonSyntax{},
		path: func(s System) string { return s.join(s.Home, ".cursor", "mcp.json") },
	},
	{
		Name: "vscode", Title: "VS Code", Next: `Start the server from "MCP: List Servers" in VS Code`,
		section: "servers", typed: true, syntax: jsonSyntax{},
		path: func(s System) string { return s.join(s.applicationData(), "Code", "User", "mcp.json") },
	},
	{
		Name: "codex", Title: "Codex", Next: "Start a new session of Codex, where /mcp lists the server",
		section: "mcp_servers", syntax: tomlSyntax{},
		path: func(s System) string {
			return s.join(cmp.Or(s.Getenv("CODEX_HOME"), s.join(s.Home, ".codex")), "config.toml")
		},
	},
	{
		Name: "gemini-cli", Title: "Gemini CLI", Next: "Start Gemini CLI in a folder that it trusts, where /mcp lists the server",
		section: "mcpServers", syntax: jsonSyntax{},
		path: func(s System) string {
			return s.join(cmp.Or(s.Getenv("GEMINI_CLI_HOME"), s.Home), ".gemini", "settings.json")
		},
	},
}

// Names lists the clients' names.
func Names() (names []string) {
	for _, client := range clients {
		names = append(names, client.Name)
	}
	return names
}

// Find returns the client that has a name or title, however it is spaced or capitalised.
func Find(name string) (Client, error) {
	bare := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	wanted := strings.TrimSuffix(bare(strings.ToLower(name)), "cli")
	i := slices.IndexFunc(clients, func(c Client) bool { return strings.TrimSuffix(bare(c.Name), "cli") == wanted })
	if i < 0 {
		return Client{}, fmt.Errorf("unknown client %s; the clients are %s", plain.Quote(name), strings.Join(Names(), ", "))
	}
	return clients[i], nil
}

var entryName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)

// CheckName refuses a name that the client could not put before the names of the tools.
func (c Client) CheckName(name string) error {
	switch {
	case !entryName.MatchString(name):
		return fmt.Errorf("an entry's name has up to 32 ASCII letters, digits, hyphens and underscores, unlike %s", plain.Quote(name))
	case c.Name == "gemini-cli" && strings.Contains(name, "_"):
		return errors.New("an underscore in a server's name confuses Gemini CLI; use a hyphen")
	}
	return nil
}

// Path is the file of the client's settings for all of the person's projects.
func (c Client) Path(s System) string { return c.path(s) }

// A System is all that decides where settings lie.
type System struct {
	// OS is a value of [runtime.GOOS].
	OS, Home string
	Getenv   func(string) string
	// ClaudePackage is the folder of the packaged Claude Desktop for Windows, which ignores the usual file.
	ClaudePackage string
}

// ThisSystem describes the machine and the user that the program runs under.
func ThisSystem() (System, error) {
	home, err := os.UserHomeDir()
	system := System{OS: runtime.GOOS, Home: home, Getenv: os.Getenv}
	if system.OS == "windows" {
		system.ClaudePackage = claudePackage(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local")))
	}
	return system, err
}

func claudePackage(localData string) string {
	packages := filepath.Join(localData, "Packages")
	entries, _ := os.ReadDir(packages) // Without the folder nothing is packaged.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "Claude_") {
			return filepath.Join(packages, entry.Name())
		}
	}
	return ""
}

func (s System) applicationData() string {
	switch s.OS {
	case "windows":
		return cmp.Or(s.Getenv("APPDATA"), s.join(s.Home, "AppData", "Roaming"))
	case "darwin":
		return s.join(s.Home, "Library", "Application Support")
	}
	if folder := s.Getenv("XDG_CONFIG_HOME"); strings.HasPrefix(folder, "/") {
		return folder
	}
	return s.join(s.Home, ".config")
}

func (s System) join(folder string, names ...string) string {
	separator := "/"
	if s.OS == "windows" {
		separator = `\`
	}
	return strings.TrimSuffix(folder, separator) + separator + strings.Join(names, separator)
}
