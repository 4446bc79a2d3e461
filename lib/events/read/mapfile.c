// SPDX-License-Identifier: GPL-2.0-only
/* Parses the mapfile.csv of perf or of Intel's perfmon, and matches CPU ids against its rows. */
#include <ctype.h>

#include "events/read/files.h"
#include "events/read/source.h"

#define MAX_MAPFILE_ROWS  1024
#define MAX_MAPFILE_CPUS  8192
#define MAX_PATTERN_BYTES 128
#define HEADER		  "Family-model,Version,Filename,EventType"
#define NR_MODELS	  256
/* These are the core types in CPUID.1AH:EAX[31:24]. */
#define CORE_TYPE_ATOM 0x20
#define CORE_TYPE_CORE 0x40
/* regcomp() copies what a pattern repeats, so nested repeats multiply. */
#define MAX_PATTERN_COPIES 64

enum column {
	COLUMN_PATTERN,
	COLUMN_VERSION,
	COLUMN_TABLE,
	COLUMN_TYPE,
	/* Only perfmon has the rest, and fills them only for a hybrid. */
	COLUMN_CORE_TYPE,
	COLUMN_NATIVE_MODEL,
	COLUMN_CORE_ROLE,
	NR_COLUMNS
};

/* Returns the next CSV field without its quotes, or NULL after the last. */
static char *next_field(char **rest)
{
	char *field = *rest, *out = field, *in;
	bool quoted = false;

	if (!field)
		return NULL;
	for (in = field; *in && (quoted || *in != ','); in++) {
		if (*in == '"')
			quoted = !quoted;
		else
			*out++ = *in;
	}
	*rest = *in ? in + 1 : NULL;
	*out = '\0';
	return tidy_text(field);
}

/* No CPU id needs the syntax that this rejects, which can make a regex take exponential time. */
static bool is_cheap_to_match(const char *pattern)
{
	unsigned long copies = 1;
	bool in_count = false;

	for (const char *c = pattern; *c && copies <= MAX_PATTERN_COPIES; c++) {
		if (*c == '\\' || (*c == '^' && c != pattern && c[-1] != '[') ||
		    (*c == '$' && c[1]))
			return false;
		if (*c == '{' || *c == '}')
			in_count = *c == '{';
		if (*c == '*' || *c == '+' || *c == '?' || *c == '{')
			copies *= 2;
		/* A count of two digits is too many at once. */
		if (in_count && isdigit((unsigned char)*c))
			copies *=
				isdigit((unsigned char)c[1]) ? MAX_PATTERN_COPIES : (*c - '0' ?: 1);
	}
	return copies <= MAX_PATTERN_COPIES;
}

/* Whether @text has @wanted outside every pair of @brackets, which is "()" or "[]". */
static bool has_outside(const char *text, char wanted, const char *brackets)
{
	for (int depth = 0; *text; text++) {
		depth += (*text == brackets[0]) - (*text == brackets[1]);
		if (*text == wanted && depth <= 0)
			return true;
	}
	return false;
}

static void release_regex(void *regex)
{
	regfree(regex);
}

static regex_t *compile_pattern(const char *pattern, struct location where)
{
	regex_t *regex = pool_alloc(1, sizeof(*regex));
	char cause[TEXT_SIZE];
	int status;

	if (strlen(pattern) > MAX_PATTERN_BYTES)
		throw_at(where, "the pattern is longer than the limit of %d bytes",
			 MAX_PATTERN_BYTES);
	if (!is_cheap_to_match(pattern))
		throw_at(where, "the pattern has a backslash, an inner anchor or too many repeats");
	status = regcomp(regex, pattern, REG_EXTENDED | REG_ICASE);
	if (!status)
		return pool_own(regex, release_regex);
	regerror(status, regex, cause, sizeof(cause));
	throw_at(where, "bad pattern \"%s\": %s", pattern, cause);
}

/* Returns Linux's name for the PMU of one kind of a hybrid CPU's cores. */
static const char *hybrid_pmu(const char *role, const char *core_type, struct location where)
{
	uint64_t type;

	if (!strcasecmp(role, "LowPower_Atom"))
		return "cpu_lowpower";
	if (*role)
		return lower_case(pool_printf("cpu_%s", role));
	if (!parse_table_number(core_type, 10, &type) ||
	    (type != CORE_TYPE_ATOM && type != CORE_TYPE_CORE))
		throw_at(where, "a hybridcore row needs a Core Role Name, such as Atom or Core");
	return type == CORE_TYPE_ATOM ? "cpu_atom" : "cpu_core";
}

static void parse_row(struct table_source *tree, char *line, struct location where)
{
	struct mapfile_row row = { .kind = ROW_CORE, .pmu = "cpu", .where = where };
	const char *fields[NR_COLUMNS], *type;

	for (int i = 0; i < NR_COLUMNS; i++) {
		int usual;

		fields[i] = next_field(&line) ?: "";
		usual = index_in_list(fields[i],
				      WORDS("Family-model", "Version", "Filename", "EventType"));
		if (usual >= 0 && usual != i)
			throw_at(where,
				 "%s is column %d, but the columns must be in the order " HEADER,
				 fields[i], i + 1);
	}
	row.pattern = fields[COLUMN_PATTERN];
	type = fields[COLUMN_TYPE];
	if (!*row.pattern || !*fields[COLUMN_TABLE] || !*type)
		throw_at(where, "expected " HEADER ", with commas between");
	/* Skip perfmon's files with no events, and the header, which may say anything in perf. */
	if (is_one_of(type, "metrics", "retire latency", "offcore", "fp_arith_inst", "EventType") ||
	    (where.line == 1 && !strpbrk(row.pattern, "0123456789.[")))
		return;
	if (tree->nr_rows == MAX_MAPFILE_ROWS)
		throw_at(where, "more than the limit of %d rows", MAX_MAPFILE_ROWS);
	row.regex = compile_pattern(row.pattern, where);
	/* The character before the first special one is left out, since a "*" or "?" may follow. */
	if (!has_outside(row.pattern, '|', "()"))
		row.literal_length = (strcspn(row.pattern, "^$.[(*+?{") ?: 1) - 1;
	/* perfmon's own mapfile starts its paths with a slash. */
	row.table = fields[COLUMN_TABLE] + strspn(fields[COLUMN_TABLE], "/");
	if (!strcasecmp(type, "hybridcore")) {
		row.pmu = hybrid_pmu(fields[COLUMN_CORE_ROLE], fields[COLUMN_CORE_TYPE], where);
	} else if (strcasecmp(type, "core") != 0) {
		row.kind = after_prefix(type, "uncore") ? ROW_UNCORE : ROW_UNKNOWN;
		row.pmu = type;
	}
	pool_append(tree->rows, tree->nr_rows, row);
}

void read_mapfile(struct table_source *tree)
{
	struct line_reader lines = { read_table_text(tree->mapfile), whole_file(tree->mapfile) };

	/* A spreadsheet saves a blank row as commas. */
	for (char *line; (line = next_line(&lines));)
		if (line[strspn(line, ", ")])
			parse_row(tree, line, lines.where);
	for_each_item(row, tree->rows, tree->nr_rows)
		if (row->kind == ROW_CORE)
			return;
	throw_at(
		whole_file(tree->mapfile),
		"no row has the EventType \"core\" or \"hybridcore\"; the columns must be in the order " HEADER);
}

/* regexec() is slow, and "events diff" tries every CPU id on every row of two mapfiles. */
static bool matches_whole(const struct mapfile_row *row, const char *text)
{
	regmatch_t match;

	return !strncasecmp(row->pattern, text, row->literal_length) &&
	       !regexec(row->regex, text, 1, &match, 0) && !match.rm_so && !text[match.rm_eo];
}

bool mapfile_row_matches(const struct mapfile_row *row, const struct cpu_id *cpu)
{
	return matches_whole(row, cpu->without_stepping) ||
	       (strcmp(cpu->full, cpu->without_stepping) != 0 && matches_whole(row, cpu->full));
}

struct cpu_id *mapfile_cpus(const struct table_source *tree, size_t *count)
{
	struct multimap *seen = pool_map();
	struct cpu_id *cpus = NULL;

	*count = 0;
	for_each_item(row, tree->rows, tree->nr_rows) {
		char *rest = pool_strdup(row->pattern);
		const char *vendor = strsep(&rest, "-"), *family_text = strsep(&rest, "-");
		/* As in perf, a dash after the model shows that the pattern names steppings. */
		int nr_steppings = rest && has_outside(rest, '-', "[]") ? NR_STEPPINGS : 0;
		uint64_t family;

		if (row->kind != ROW_CORE || !rest || !parse_table_number(family_text, 10, &family))
			continue;
		for (unsigned int model = 0; model < NR_MODELS; model++) {
			for (int stepping = NO_STEPPING; stepping < nr_steppings; stepping++) {
				struct cpu_id cpu = cpu_id_make(vendor, family, model, stepping);

				if (matches_whole(row, cpu.full) &&
				    !multimap_claim(seen, cpu.full, row))
					pool_append(cpus, *count, cpu);
			}
		}
		if (*count > MAX_MAPFILE_CPUS)
			throw_at(
				whole_file(tree->mapfile),
				"the patterns match more than the limit of %d CPU ids; pick one with --cpu-id",
				MAX_MAPFILE_CPUS);
	}
	return cpus;
}
