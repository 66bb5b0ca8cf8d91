package main

import (
	"errors"
	"flag"
	"fmt"

	"gokernel/kernelspec"
)

func install(args []string) error {
	return changeSpec(args, kernelspec.Install, "Installed the kernel in")
}
func uninstall(args []string) error { return changeSpec(args, kernelspec.Uninstall, "Removed") }

func changeSpec(args []string, change func(kernelspec.Location) (string, error), done string) error {
	where, err := location(args)
	if err != nil {
		return err
	}
	folder, err := change(where)
	if err != nil {
		return err
	}
	fmt.Println(done, folder)
	return nil
}

func location(args []string) (kernelspec.Location, error) {
	var user, sysPrefix bool
	var prefix string
	err := parse(args, func(flags *flag.FlagSet) {
		flags.BoolVar(&user, "user", false, "")
		flags.BoolVar(&sysPrefix, "sys-prefix", false, "")
		flags.Func("prefix", "", nonEmpty(&prefix))
	})
	switch {
	case err != nil:
		return "", err
	case user && sysPrefix, prefix != "" && (user || sysPrefix):
		return "", usageError{errors.New("give only one of --user, --sys-prefix and --prefix")}
	case prefix != "":
		return kernelspec.Prefix(prefix), nil
	case sysPrefix:
		return kernelspec.SysPrefix()
	}
	return kernelspec.User()
}
