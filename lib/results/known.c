// SPDX-License-Identifier: GPL-2.0-only
#include "results/known.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "results/json_input.h"
#include "util/array.h"
#include "util/kernel_version.h"

#define KNOWN_FORMAT_VERSION 1

struct known_issue {
	char *origin;
	char *cases, *observed; /* globs */
	char *vendor;
	bool if_mediated, if_not_mediated;
	struct kernel_version from, below; /* 0.0.0 leaves that end open */
	char *reason, *fix;
};

static bool is_version(struct kernel_version version)
{
	return kernel_version_compare(version, (struct kernel_version){}) != 0;
}

static struct kernel_version read_version(struct json_input *in, const json_t *range,
					  const char *key)
{
	const char *text = input_text(in, range, key), *rest;
	struct kernel_version version = kernel_version_scan(text ?: "", &rest);

	if (text && (!is_version(version) || *rest))
		input_fail(in, "\"%s\" is \"%s\", not a version such as \"6.1\" or \"6.1.95\"", key,
			   text);
	return version;
}

/* A misspelt key would otherwise widen the entry without a word. @keys has a space around each. */
static void check_keys(struct json_input *in, json_t *object, const char *keys)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		char *word = xasprintf(" %s ", key);

		if (strchr(key, ' ') || !strstr(keys, word))
			input_fail(in, "unknown key \"%s\"; the keys are:%.*s", key,
				   (int)strlen(keys) - 1, keys);
		free(word);
	}
}

static char *required_text(struct json_input *in, const json_t *object, const char *key)
{
	const char *text = input_text(in, object, key);

	if (!text || !*text)
		input_fail(in, "it has no \"%s\"", key);
	return xstrdup(text);
}

static void read_entry(struct json_input *in, json_t *object, struct known_issue *entry)
{
	json_t *range = input_member(in, object, "kernel", JSON_OBJECT);

	check_keys(in, object, " case kernel vendor mediated observed reason fix ");
	check_keys(in, range, " from below ");
	entry->origin = xstrdup(in->origin);
	entry->cases = required_text(in, object, "case");
	entry->observed = required_text(in, object, "observed");
	entry->reason = required_text(in, object, "reason");
	entry->vendor = xstrdup(input_text(in, object, "vendor"));
	entry->fix = xstrdup(input_text(in, object, "fix"));
	entry->if_mediated = input_flag(in, object, "mediated", true);
	entry->if_not_mediated = !input_flag(in, object, "mediated", false);
	entry->from = read_version(in, range, "from");
	entry->below = read_version(in, range, "below");
	if (is_version(entry->below) && kernel_version_compare(entry->from, entry->below) >= 0)
		input_fail(in, "no kernel is in its range: \"from\" must be less than \"below\"");
	if (entry->vendor && strcasecmp(entry->vendor, "intel") != 0 &&
	    strcasecmp(entry->vendor, "amd") != 0)
		input_fail(in, "\"vendor\" is \"%s\", not intel or amd", entry->vendor);
}

static void truncate_list(struct known_issues *list, size_t length)
{
	while (list->nr_entries > length) {
		struct known_issue *entry = &list->entries[--list->nr_entries];

		free(entry->origin);
		free(entry->cases);
		free(entry->observed);
		free(entry->vendor);
		free(entry->reason);
		free(entry->fix);
	}
}

static bool add_entries(struct known_issues *list, struct json_input *in, json_t *root,
			char **error)
{
	json_t *entries = input_member(in, root, "known_issues", JSON_ARRAY);
	size_t length = list->nr_entries;

	if (!entries)
		input_fail(in, "not %s: it has no \"known_issues\"", in->kind);
	in->part = "entry";
	for (size_t i = 0; i < json_array_size(entries) && !in->error; i++) {
		in->part_number = i + 1;
		list->entries = grow_array(list->entries, list->nr_entries, sizeof(*list->entries));
		read_entry(in, json_array_get(entries, i), &list->entries[list->nr_entries++]);
	}
	json_decref(root);
	*error = in->error;
	if (in->error)
		truncate_list(list, length);
	return !in->error;
}

static struct json_input list_input(const char *origin)
{
	return (struct json_input){ .origin = origin, .kind = "a list of known issues" };
}

bool known_issues_add_file(struct known_issues *list, const char *path, char **error)
{
	struct json_input in = list_input(path);

	return add_entries(list, &in, input_parse_file(&in, path, KNOWN_FORMAT_VERSION), error);
}

bool known_issues_add_text(struct known_issues *list, const char *origin, const char *json,
			   char **error)
{
	struct json_input in = list_input(origin);
	json_t *root = input_parse_text(&in, json, strlen(json), KNOWN_FORMAT_VERSION);

	return add_entries(list, &in, root, error);
}

static bool covers_host(const struct known_issue *entry, const struct host_summary *host)
{
	struct kernel_version version = kernel_version_scan(host->kernel_version ?: "", NULL);

	if (entry->vendor && strcasecmp(entry->vendor, host->vendor ?: "") != 0)
		return false;
	if (!(host->mediated ? entry->if_mediated : entry->if_not_mediated))
		return false;
	if (!is_version(version))
		return !is_version(entry->from) && !is_version(entry->below);
	return kernel_version_compare(version, entry->from) >= 0 &&
	       (!is_version(entry->below) || kernel_version_compare(version, entry->below) < 0);
}

static bool matches(const char *glob, const char *text)
{
	return text && !fnmatch(glob, text, 0);
}

void known_issues_apply(const struct known_issues *list, const struct host_summary *host,
			struct case_result *c)
{
	if (c->status != STATUS_FAIL || c->crashed || case_is_flaky(c))
		return;
	for (size_t i = 0; i < list->nr_entries; i++) {
		const struct known_issue *entry = &list->entries[i];

		if (!covers_host(entry, host) || !matches(entry->cases, c->name) ||
		    !matches(entry->observed, c->observed))
			continue;
		c->status = STATUS_KNOWN;
		free(c->reason);
		c->reason = entry->fix ? xasprintf("%s\nFix: %s", entry->reason, entry->fix) :
					 xstrdup(entry->reason);
		return;
	}
}

/* What is stale about @entry, or NULL. */
static const char *staleness(const struct known_issue *entry, const struct run_result *run)
{
	bool passed = false, failed = false;

	for (size_t i = 0; i < run->nr_cases; i++) {
		const struct case_result *c = &run->cases[i];

		if (!matches(entry->cases, c->name))
			continue;
		if (c->status == STATUS_KNOWN && matches(entry->observed, c->observed))
			return NULL;
		passed |= c->status == STATUS_PASS;
		failed |= c->status == STATUS_FAIL;
	}
	if (failed)
		return "does not describe the way in which its cases failed here";
	return passed ? "did not occur: its cases passed, so this kernel may have the fix" : NULL;
}

void known_issues_review(const struct known_issues *list, struct run_result *run,
			 case_exists_fn *case_exists, void *context)
{
	for (size_t i = 0; i < list->nr_entries && !run->untestable; i++) {
		const struct known_issue *entry = &list->entries[i];
		const char *problem;

		if (!covers_host(entry, &run->host))
			continue;
		problem = case_exists(entry->cases, context) ? staleness(entry, run) :
							       "matches no case on this host";
		if (problem)
			run_result_add_notice(run, xasprintf("The known issue %s (%s) %s.",
							     entry->cases, entry->origin, problem));
	}
}

void known_issues_free(struct known_issues *list)
{
	truncate_list(list, 0);
	free(list->entries);
	list->entries = NULL;
}
