package bobo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pam/pam/importers/internal/source"
	"github.com/pam/pam/internal/jsonedit"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/platform/bobo"
)

// buttonLimit is the most rows that Bobo's Export button saves.
const buttonLimit = 100

const takeADump = `take a dump with "pg_dump --no-owner --schema=public DATABASE_URL > bobo.sql" and import that`

var (
	layout = jsonstream.Layout{Lists: tables, Marker: "id"}
	// boboKey spares other platforms' files a closer look.
	boboKey = regexp.MustCompile(`"(?:user_id|chat_id|project_id|category|technical_context|custom_instructions|memory_entries|` +
		`user_profiles|bio)"\s*:`)
)

func beginsWithRows(file *source.File) bool {
	if !boboKey.MatchString(file.Head()) {
		return false
	}
	for record := range jsonstream.Split(strings.NewReader(file.Peek(256<<10)), layout) {
		if isBobos(cmp.Or(record.List, tableOfFile(file)), jsonstream.Keys(record.Data)) {
			return true
		}
	}
	return false
}

func (g *rowSet) readJSON(file *source.File) error {

	first, named := len(g.rows), tableOfFile(file)
	wrapped := false
	for record := range file.Records(layout) {
		at := place{file, record.Line}
		wrapped = wrapped || record.List != ""
		if record.Err != nil {
			g.out.Lose(file.Path, record.Line, record.Err)
		} else if err := g.addJSON(cmp.Or(record.List, named), at, record.Data); err != nil {
			return err
		}
	}
	if wrapped {
		return g.readBesideLists(file)
	}
	read := g.rows[first:]
	if len(read) == buttonLimit && !slices.ContainsFunc(read, func(h *storedRow) bool { return h.table != entries }) {
		g.out.Note(fmt.Sprintf("%s has exactly %d memories, which is where Bobo's Export button stops, so some are probably missing; %s",
			file.Path, buttonLimit, takeADump))
	}
	return nil
}

var errUnknownTable = errors.New("a row was not imported: neither its columns nor the file's name are those of a table of Bobo's")

func (g *rowSet) addJSON(named string, at place, data []byte) error {

	var sound jsontext.Value
	err := jsonstream.Decode(data, &sound)
	if err == nil {
		err = sound.Compact()
	}
	var row bobo.Row
	if err == nil {
		row.Object, err = jsonedit.Parse(sound)
	}
	switch table := tableOf(named, columnsOf(row)); {
	case err != nil:
		g.out.Lose(at.file.Path, at.line, fmt.Errorf("a row was not imported: %w", err))
	case len(row.Object) == 0: // The API's answer for a profile that is not set.
	case table == "":
		g.out.Lose(at.file.Path, at.line, errUnknownTable)
	default:
		return g.add(tableName{table: table}, at, row)
	}
	return nil
}

// readBesideLists reads the members that the first pass leaves out: a lone row,
// such as the chat beside its messages, and the tables that we do not know.
func (g *rowSet) readBesideLists(file *source.File) error {
	text, err := file.OpenText()
	if err != nil {
		return err
	}
	defer text.Close()
	// Damage ends this pass in silence, since the first has reported it.
	in := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var member string
	for {
		depth, kind := in.StackDepth(), in.PeekKind()
		_, position := in.StackIndex(depth)
		var damage error
		switch table := tableOfMember(member); {
		case depth == 1 && kind == '{' && table != "":
			var row jsontext.Value
			row, damage = in.ReadValue()
			if damage == nil {
				err = g.addJSON(table, place{file: file}, row)
			}
		case depth == 2 && kind != ']':
			damage = in.SkipValue()
			if damage == nil && !slices.Contains(tables, member) {
				g.others[tableName{table: member}]++
			}
		case depth == 1 && kind == '{':
			damage = in.SkipValue()
		default:
			var token jsontext.Token
			token, damage = in.ReadToken()
			if damage == nil && depth == 1 && position%2 == 0 {
				member = token.String()
			}
		}
		if damage != nil || err != nil {
			return err
		}
	}
}

func tableOfMember(name string) string {
	if slices.Contains(tables, name) {
		return name
	}
	return map[string]string{"chat": chats, "project": projects, "profile": profiles}[name]
}
