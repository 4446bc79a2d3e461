// SPDX-License-Identifier: GPL-2.0-only
/* "vpmu-check native": tests this machine's own PMU through perf, with no VM. */
#include "cli/selection.h"
#include "cli/session.h"
#include "diagnose/native/tests.h"

static int native_main(struct arguments *args)
{
	struct session session = session_new(args);
	const char *unused_glob;
	struct host host;
	struct plan plan;

	host_read_without_kvm(&host);
	unused_glob =
		plan_select_among(&plan, native_tests, nr_native_tests, &host,
				  &(struct selection){ args->operands, args->nr_operands, false });
	if (unused_glob)
		return usage_error(args, "no case matches '%s' here; %s", unused_glob,
				   advice_on_glob(unused_glob, "-v lists them"));
	if (args->cpus.count)
		plan_spread(&plan, &args->cpus);
	session.report.rerun_command = "vpmu-check native";
	session.report.is_native = true;
	return session_run(&session, &host, &plan);
}

const struct command native_command = {
	.name = "native",
	.summary = "test the PMU of this machine itself, be it a host or a guest",
	.synopsis = "[OPTION...] [GLOB...]",
	.description =
		"Counts the suite's ring 3 workloads in this process, with perf_event_open and no\n"
		"/dev/kvm. On bare metal that checks the CPU. In a guest it checks the whole stack: the\n"
		"VMM, its CPU model, the hypervisor and the guest's kernel.\n",
	.epilogue = "The exit statuses are those of 'vpmu-check run'.\n",
	.options = { SESSION_OPTIONS,
		     [OPTION_CPUS] =
			     "repeat every case on these CPUs: all, per-node, or a list (0-3,8)" },
	.formats = SESSION_FORMATS,
	.max_operands = UNLIMITED_OPERANDS,
	.main = native_main,
};
