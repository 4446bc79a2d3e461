// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"
#include "cli/selection.h"
#include "cli/session.h"
#include "diagnose/native/events.h"
#include "diagnose/native/tests.h"

enum {
	OPTION_CPUS = FIRST_COMMAND_OPTION,
};

static const struct option options[] = {
	SESSION_LONG_OPTIONS,
	{ "cpus", required_argument, NULL, OPTION_CPUS },
	{ 0 },
};

static int run_selection(struct session *session, const struct selection *selection)
{
	int status = session_usage_status(session);
	const char *unused_glob;
	struct host host;
	struct plan plan;

	host_read_without_kvm(&host);
	unused_glob = native_plan(&plan, &host, selection);
	if (unused_glob) {
		usage_error("native", "no case matches '%s' here; %s", unused_glob,
			    advice_on_glob(unused_glob, "-v lists them"));
	} else {
		if (session->cpus.count)
			plan_spread(&plan, &session->cpus);
		session->obstacle = native_find_obstacle(&host);
		session->report.rerun_command = "vpmu-check native";
		session->report.is_native = true;
		status = session_run(session, &host, &plan);
	}
	plan_free(&plan);
	return status;
}

static int native_main(int argc, char **argv)
{
	struct session session = session_new("native", argc, argv);
	int status = session_usage_status(&session), option;
	bool ok = true;

	while (ok && (option = getopt_long(argc, argv, SESSION_SHORT_OPTIONS, options, NULL)) >= 0)
		ok = option == OPTION_CPUS ? session_take_cpus(&session) :
					     session_take_option(&session, option, argv);
	if (ok)
		status = run_selection(&session,
				       &(struct selection){ argv + optind, argc - optind, false });
	session_free(&session);
	return status;
}

/* clang-format off */
VPMU_COMMAND(native,
	.name = "native",
	.position = 15,
	.summary = "test the PMU of this machine itself, be it a host or a guest",
	.help = "Usage: vpmu-check native [OPTION...] [GLOB...]\n\n"
		"Counts the suite's ring 3 workloads in this process, with perf_event_open and no\n"
		"/dev/kvm. On bare metal that checks the CPU. In a guest it checks the whole stack: the\n"
		"VMM, its CPU model, the hypervisor and the guest's kernel.\n\n"
		SESSION_HELP
		"  --cpus CPUS           repeat every case on all, per-node, or a list (0-3,8)\n\n"
		"The exit statuses are those of 'vpmu-check run'.\n",
	.main = native_main);
/* clang-format on */
