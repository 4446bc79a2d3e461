// SPDX-License-Identifier: GPL-2.0-only
/*
 * The launcher's agent inside the lab. Everything that it reports is a frame: a kind, a size and
 * that many bytes. vpmu_lab/channel.py reads them.
 *
 *   lab-agent receive          report that the boot is over, and print the archive of the job
 *   lab-agent ready            renew the kernel's random numbers, and report that the job starts
 *   lab-agent wait             send standard input as symbols, and wait until gdb may attach
 *   lab-agent run COMMAND...   relay the command's three streams, and exit with its status
 *   lab-agent archive N        send standard input as the N-th archive that the launcher wants
 *   lab-agent release STRING   change what "uname -r" says
 *   lab-agent instructions     print how many instructions all CPUs have executed since the boot
 *   lab-agent finish STATUS    end the boot
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/random.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../emulator/hostcall_abi.h"

#define INPUT_POLL_MS	 10
#define WRITE_TRIES	 4
#define KILLED_BY_SIGNAL 128
#define CANNOT_EXECUTE	 127

enum frame_kind {
	FRAME_BOOTED,
	FRAME_STDOUT,
	FRAME_STDERR,
	FRAME_FINISHED,
	FRAME_SYMBOLS,
	FRAME_WAITING,
	FRAME_FIRST_ARCHIVE,
};

static int hostcall(enum hostcall_op op, const void *buffer, size_t size)
{
	unsigned int result = HOSTCALL_LEAF, ecx = op, edx = size;

	asm volatile("cpuid" : "+a"(result), "+c"(ecx), "+d"(edx) : "S"(buffer) : "rbx", "memory");
	return (int)result;
}

/* The emulator takes no page fault, and NUMA balancing can unmap a page at any time. */
static void send_bytes(const void *data, size_t size)
{
	for (int tries = 1; hostcall(HOSTCALL_WRITE, data, size) < 0; tries++) {
		if (tries == WRITE_TRIES)
			errx(EXIT_FAILURE, "cannot reach the launcher");
		for (size_t i = 0; i < size; i++)
			(void)((const volatile char *)data)[i];
	}
}

static void send_frame(uint32_t kind, const void *data, size_t size)
{
	const uint32_t header[] = { kind, size };

	send_bytes(header, sizeof(header));
	send_bytes(data, size);
}

/* Sends what one read gives, and returns whether it gave anything. */
static bool forward(int fd, uint32_t kind)
{
	static char data[HOSTCALL_MAX_SIZE];
	ssize_t size = read(fd, data, sizeof(data));

	if (size > 0)
		send_frame(kind, data, size);
	return size > 0;
}

/* Copies one of the launcher's streams to its end, and exits. */
static void __attribute__((noreturn)) receive(enum hostcall_op stream, int fd)
{
	static char data[HOSTCALL_MAX_SIZE];

	memset(data, 0, sizeof(data)); /* makes it resident */
	for (;;) {
		int size = hostcall(stream, data, sizeof(data));

		if (size == HOSTCALL_AGAIN)
			poll(NULL, 0, INPUT_POLL_MS);
		else if (size <= 0 || write(fd, data, size) != size)
			_exit(size ? EXIT_FAILURE : EXIT_SUCCESS);
	}
}

static pid_t fork_or_die(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "fork");
	return pid;
}

/* Starts the command with a pipe for each of its streams, and gives our ends of them. */
static pid_t start(char **command, int ours[3])
{
	int theirs[3];
	pid_t pid;

	for (int fd = 0; fd < 3; fd++) {
		int ends[2];

		if (pipe2(ends, O_CLOEXEC))
			err(EXIT_FAILURE, "pipe");
		theirs[fd] = ends[fd != STDIN_FILENO];
		ours[fd] = ends[fd == STDIN_FILENO];
	}
	pid = fork_or_die();
	if (!pid) {
		sigset_t none;

		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		setsid();
		for (int fd = 0; fd < 3; fd++)
			dup2(theirs[fd], fd);
		execvp(command[0], command);
		err(CANNOT_EXECUTE, "%s", command[0]);
	}
	for (int fd = 0; fd < 3; fd++)
		close(theirs[fd]);
	return pid;
}

static int watch_children(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		err(EXIT_FAILURE, "signalfd");
	return fd;
}

/* Ends with the command, even if something that it left behind still holds the pipes. */
static int relay_output(pid_t pid, const int pipes[3], int children)
{
	struct pollfd watched[] = {
		{ .fd = children, .events = POLLIN },
		[FRAME_STDOUT] = { .fd = pipes[STDOUT_FILENO], .events = POLLIN },
		[FRAME_STDERR] = { .fd = pipes[STDERR_FILENO], .events = POLLIN },
	};
	bool ended = false;
	int status = 0;

	while (!ended) {
		struct signalfd_siginfo ignored;

		poll(watched, 3, -1);
		if (read(children, &ignored, sizeof(ignored)) > 0)
			ended = waitpid(pid, &status, WNOHANG) == pid;
		/* Look again, for its last output. One read empties a pipe. */
		poll(watched, 3, 0);
		for (int kind = FRAME_STDOUT; kind <= FRAME_STDERR; kind++) {
			if (watched[kind].revents && !forward(watched[kind].fd, kind))
				watched[kind].fd = -1;
		}
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_SIGNAL + WTERMSIG(status);
}

static int run(char **command)
{
	int children = watch_children();
	int pipes[3];
	pid_t pid = start(command, pipes);

	/* In a process of its own, a command that never reads cannot hold up its own output. */
	if (!fork_or_die())
		receive(HOSTCALL_READ_INPUT, pipes[STDIN_FILENO]);
	close(pipes[STDIN_FILENO]);
	return relay_output(pid, pipes, children);
}

/* The job has been read to its end. The launcher adds a byte once it has stopped the machine. */
static void wait_for_debugger(void)
{
	char byte = 0;

	while (forward(STDIN_FILENO, FRAME_SYMBOLS))
		;
	send_frame(FRAME_WAITING, NULL, 0);
	while (hostcall(HOSTCALL_READ_JOB, &byte, sizeof(byte)) <= 0)
		;
}

/* Linux has no call for this, so the emulator changes the kernel's own copy. */
static void set_release(const char *release)
{
	struct utsname names[2];

	uname(&names[0]);
	names[1] = names[0];
	strncpy(names[1].release, release, sizeof(names[1].release) - 1);
	hostcall(HOSTCALL_REPLACE, names, sizeof(names));
	uname(&names[0]);
	if (strcmp(names[0].release, release) != 0)
		errx(EXIT_FAILURE, "cannot find the kernel's release in its memory");
}

static void print_instruction_count(void)
{
	uint64_t count = 0;

	if (hostcall(HOSTCALL_INSTRUCTIONS, &count, sizeof(count)) < 0)
		errx(EXIT_FAILURE,
		     "the emulator counts instructions only with --clock instructions");
	printf("%" PRIu64 "\n", count);
}

/* Every job from one snapshot would get the same numbers. New ones come from RDRAND. */
static void renew_random_numbers(void)
{
	int fd = open("/dev/urandom", O_WRONLY);

	/* A kernel that refuses has no numbers yet, and so none to repeat. */
	ioctl(fd, RNDRESEEDCRNG);
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc >= 3 && !strcmp(argv[1], "run"))
		return run(argv + 2);

	if (argc == 2 && !strcmp(argv[1], "receive")) {
		send_frame(FRAME_BOOTED, NULL, 0);
		receive(HOSTCALL_READ_JOB, STDOUT_FILENO);
	} else if (argc == 2 && !strcmp(argv[1], "ready")) {
		renew_random_numbers();
		send_frame(FRAME_BOOTED, NULL, 0);
	} else if (argc == 2 && !strcmp(argv[1], "wait")) {
		wait_for_debugger();
	} else if (argc == 3 && !strcmp(argv[1], "archive")) {
		while (forward(STDIN_FILENO, FRAME_FIRST_ARCHIVE + strtoul(argv[2], NULL, 10)))
			;
	} else if (argc == 3 && !strcmp(argv[1], "release")) {
		set_release(argv[2]);
	} else if (argc == 2 && !strcmp(argv[1], "instructions")) {
		print_instruction_count();
	} else if (argc == 3 && !strcmp(argv[1], "finish")) {
		send_frame(FRAME_FINISHED, argv[2], strlen(argv[2]));
	} else {
		errx(EXIT_FAILURE,
		     "usage: lab-agent receive | ready | wait | run COMMAND... | archive N | release STRING | instructions | finish STATUS");
	}
	return EXIT_SUCCESS;
}
