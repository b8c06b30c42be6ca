package schemas

import (
	"reflect"
	"testing"

	"github.com/pam/pam/internal/memo"
)

// fill gives every pointer, slice and map below v something to hold.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		fill(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), element)
	}
}

func checkApart(t *testing.T, path string, a, b reflect.Value) {
	t.Helper()
	kind := a.Kind()
	if (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && !a.IsNil() && a.Pointer() == b.Pointer() {
		t.Errorf("%s is shared", path)
	}
	switch {
	case a.IsZero():
	case kind == reflect.Struct:
		for field, value := range a.Fields() {
			checkApart(t, path+"."+field.Name, value, b.FieldByIndex(field.Index))
		}
	case kind == reflect.Pointer:
		checkApart(t, path, a.Elem(), b.Elem())
	case kind == reflect.Slice:
		checkApart(t, path, a.Index(0), b.Index(0))
	case kind == reflect.Map:
		checkApart(t, path, a.MapIndex(a.MapKeys()[0]), b.MapIndex(a.MapKeys()[0]))
	}
}

func TestUnshareCoversEveryField(t *testing.T) {
	var m Memory
	fill(reflect.ValueOf(&m).Elem())
	copied := m
	copied.unshare()
	if !reflect.DeepEqual(m, copied) {
		t.Fatalf("got %+v, want %+v", copied, m)
	}
	checkApart(t, "Memory", reflect.ValueOf(m), reflect.ValueOf(copied))
}

func TestAChangeToOneReadingReachesNoOther(t *testing.T) {
	defer memo.Hold()()
	const text = `{"id":"a","summary":null,"tags":["tea"]}`
	for range 2 {
		var m Memory
		if err := m.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		if got, err := m.MarshalJSON(); err != nil || string(got) != text {
			t.Errorf("unchanged: got %s, %v", got, err)
		}
		m.Tags[0] = "jam"
		if got, err := m.MarshalJSON(); err != nil || string(got) != `{"id":"a","summary":null,"tags":["jam"]}` {
			t.Errorf("changed: got %s, %v", got, err)
		}
	}
}

// changeEach alters one value below v at a time, calls changed, and puts the value back.
func changeEach(path string, v reflect.Value, changed func(path string)) {
	if !v.CanSet() {
		return
	}
	before := reflect.ValueOf(v.Interface())
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			changeEach(path+"."+field.Name, value, changed)
		}
		return
	case reflect.Pointer:
		changeEach(path, v.Elem(), changed)
		v.SetZero()
	case reflect.Slice:
		changeEach(path, v.Index(0), changed)
		v.SetZero()
	case reflect.Map:
		v.SetZero()
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
	changed(path)
	v.Set(before)
}

func TestFingerprintCoversEveryField(t *testing.T) {
	var m, other Memory
	fill(reflect.ValueOf(&m).Elem())
	fill(reflect.ValueOf(&other).Elem())
	changeEach("Memory", reflect.ValueOf(&other).Elem(), func(path string) {
		if m.fingerprint() == other.fingerprint() {
			t.Errorf("a change to %s went unnoticed", path)
		}
	})
	if m.fingerprint() != other.fingerprint() {
		t.Error("equal memories differ")
	}
	other.Metadata.Extra[""][0]++
	if m.fingerprint() == other.fingerprint() {
		t.Error("a change within Extra went unnoticed")
	}
}
