// Package jsonedit changes some members of a JSON object and leaves the order
// and text of the others alone.
package jsonedit

import (
	"bytes"
	jsonv1 "encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Member is a name with its value as JSON text.
type Member struct {
	Name  string
	Value []byte
}

// An Object is the members of a JSON object, in order.
type Object []Member

// Parse splits a JSON object. The values share memory with data. No data at
// all is an empty object.
func Parse(data []byte) (Object, error) {
	if len(data) == 0 {
		return nil, nil
	}
	decoder := decoderOf(data)
	defer decoder.release()
	if token, err := decoder.ReadToken(); err != nil {
		return nil, err
	} else if token.Kind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	var object Object
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		object = append(object, Member{name, data[end-len(value) : end : end]})
	}
	return object, nil
}

// InPlace is an option for decoding data, by which read gets the text of each T as a part of data and not as a copy.
func InPlace[T any](data []byte, read func(into *T, text []byte) error) json.Options {
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *T) error {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		err = read(into, data[end-len(value):end:end])
		if fault, ok := errors.AsType[*json.SemanticError](err); ok {
			// Read knows only the place within the value.
			fault.JSONPointer = decoder.StackPointer() + fault.JSONPointer
			fault.ByteOffset += int64(end - len(value))
		}
		return err
	}))
}

// RawInPlace is [InPlace] for each raw message.
func RawInPlace(data []byte) json.Options {
	return InPlace(data, func(into *jsonv1.RawMessage, text []byte) error {
		*into = text
		return nil
	})
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// Get returns the named value, or nil.
func (o Object) Get(name string) []byte {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Set replaces the named value where it stands, or appends it.
func (o *Object) Set(name string, value []byte) {
	if i := o.index(name); i >= 0 {
		(*o)[i].Value = value
		return
	}
	*o = append(*o, Member{name, value})
}

// Delete removes the named members.
func (o *Object) Delete(names ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(names, m.Name) })
}

// JSON returns the object as text.
func (o Object) JSON() []byte {
	size := 2
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + 4
	}
	text := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendString(text, member.Name), ':')
		text = append(text, member.Value...)
	}
	return append(text, '}')
}

// String returns text as a JSON string.
func String(text string) []byte { return appendString(nil, text) }

func appendString(dst []byte, text string) []byte {
	// The only error is invalid UTF-8, which has become U+FFFD by then.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

// Replay makes to the object original the changes that turn before into after,
// at any depth of objects.
func Replay(original, before, after []byte) ([]byte, error) {
	if bytes.Equal(before, after) {
		return original, nil
	}
	if !IsObject(original) || !IsObject(before) || !IsObject(after) {
		return after, nil
	}
	result, errResult := Parse(original)
	was, errWas := Parse(before)
	now, errNow := Parse(after)
	if err := errors.Join(errResult, errWas, errNow); err != nil {
		return nil, err
	}
	for _, member := range was {
		if now.Get(member.Name) == nil {
			result.Delete(member.Name)
		}
	}
	for _, member := range now {
		value, err := Replay(result.Get(member.Name), was.Get(member.Name), member.Value)
		if err != nil {
			return nil, err
		}
		if value != nil {
			result.Set(member.Name, value)
		}
	}
	return result.JSON(), nil
}

// IsObject reports whether the JSON text is an object.
func IsObject(text []byte) bool { return jsontext.Value(text).Kind() == '{' }

// Append adds a member to the text of an object that has none of that name,
// without parsing it. It may overwrite object. An empty value adds nothing.
func Append(object []byte, name string, value []byte) []byte {
	if len(value) == 0 {
		return object
	}
	object = bytes.TrimSpace(object)
	object = bytes.TrimSpace(bytes.TrimSuffix(object, []byte{'}'}))
	if len(object) > 1 {
		object = append(object, ',')
	} else {
		object = append(object[:0], '{')
	}
	object = append(appendString(object, name), ':')
	return append(append(object, value...), '}')
}

// Without returns the text of an object less the named members, or nil if none
// is left. Text that is no object is returned as it is.
func Without(object []byte, names ...string) []byte {
	members, err := Parse(object)
	if err != nil {
		return object
	}
	members.Delete(names...)
	if len(members) == 0 {
		return nil
	}
	return members.JSON()
}

// MapStrings replaces each string value in JSON text by what change makes of it.
// Key is the name of the nearest member around the value. Names stay as they
// are, and so does text that is not JSON.
func MapStrings(value []byte, change func(key, text string) string) []byte {
	if len(value) == 0 {
		return value
	}
	decoder := decoderOf(value, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	defer decoder.release()
	var out []byte
	done, keys := 0, make([]string, 1, 8) // by depth
	for {
		depth := decoder.StackDepth()
		container, position := decoder.StackIndex(depth)
		keys = append(keys, keys[len(keys)-1])[:depth+1]
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) && out != nil {
				return append(out, value[done:]...)
			} else if err != nil {
				return value
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return value
		}
		if text := Unquote(quoted); container == '{' && position%2 == 0 {
			keys[depth] = text
		} else if changed := change(keys[depth], text); changed != text {
			end := int(decoder.InputOffset())
			out = appendString(append(out, value[done:end-len(quoted)]...), changed)
			done = end
		}
	}
}

// Unquote returns the text of a JSON string that has been parsed. Invalid UTF-8 becomes U+FFFD.
func Unquote(quoted []byte) string {
	var room [64]byte
	text, _ := jsontext.AppendUnquote(room[:0], quoted)
	return string(text)
}

// A pooledDecoder is used again, since making one costs more than reading the small values that every message has.
type pooledDecoder struct {
	jsontext.Decoder
	text bytes.Buffer // The decoder reads this type in place.
}

var decoders = sync.Pool{New: func() any { return new(pooledDecoder) }}

func decoderOf(data []byte, options ...jsontext.Options) *pooledDecoder {
	d := decoders.Get().(*pooledDecoder)
	d.text = *bytes.NewBuffer(data)
	d.Reset(&d.text, options...)
	return d
}

// release lets go of the data, which may be a whole store.
func (d *pooledDecoder) release() {
	d.text = bytes.Buffer{}
	d.Reset(&d.text)
	decoders.Put(d)
}
