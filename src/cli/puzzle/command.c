/* `gridstride puzzle`: its command line, and the actions that only print. */
#include "base/library.h"
#include "cli/cli.h"
#include "cli/puzzle/workspace.h"
#include "cli/target.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: gridstride puzzle ACTION [ARGUMENTS] [OPTIONS]\n"
    "\n"
    "Teaches CUDA through small kernels that you write, in CUDA C or in Python with Numba. No\n"
    "GPU is needed. A kernel passes if it gives the right answers for random inputs of several\n"
    "sizes, has no race or other bug that the checker finds, and stays within the puzzle's\n"
    "budget. The first fourteen puzzles follow Sasha Rush's GPU-Puzzles.\n"
    "\n"
    "N is a puzzle's number or name. If DIR is left out, it is the current folder.\n"
    "\n"
    "  init DIR            write a starting file for each puzzle; existing files are kept\n"
    "  watch [DIR]         check each file when it is saved, and move on when it passes\n"
    "  check N [FILE]      check one solution; the exit status is 0 only if it passes\n"
    "  list [DIR]          list the puzzles, and mark those that are solved\n"
    "  lesson N            print a puzzle's lesson and its task\n"
    "  hint N [K]          print a puzzle's first hint, or its hint number K\n"
    "  solution N          print a puzzle's solution\n"
    "\n"
    "These options apply to every action:\n"
    "\n"
    "  --python            use Python with Numba, not CUDA C\n"
    "  --puzzles DIR       add the puzzles in this folder (default: GRIDSTRIDE_PUZZLES)\n"
    "\n"
    "These apply only to check and watch:\n"
    "\n"
    "  --seed N            use the same inputs as the run that printed this seed\n"
    "  -o, --output FILE   write the web page that shows the run to FILE (default: the\n"
    "                      solution's file name with .html added)\n"
    "  --no-page           do not write that page\n"
    "  --json FILE         also write the score to FILE as JSON\n"
    "  --timeout SECONDS   stop a solution after this long (default: 120)\n"
    "\n"
    "Example: gridstride puzzle init mine && gridstride puzzle watch mine\n";

enum { DEFAULT_TIMEOUT_SECONDS = 120, SEED_BITS = 32 };

/* The values that getopt_long gives. */
enum { NOT_AN_OPTION = 1, PYTHON = 256, PUZZLES, SEED, NO_PAGE, JSON, TIMEOUT };

static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                        {"python", no_argument, NULL, PYTHON},
                                        {"puzzles", required_argument, NULL, PUZZLES},
                                        {"seed", required_argument, NULL, SEED},
                                        {"output", required_argument, NULL, 'o'},
                                        {"no-page", no_argument, NULL, NO_PAGE},
                                        {"json", required_argument, NULL, JSON},
                                        {"timeout", required_argument, NULL, TIMEOUT},
                                        {0}};

typedef struct command {
    gs_arena arena;
    gs_strings words; /* the action and its arguments */
    const char *own_puzzles;
    bool wants_python;
    bool has_settings; /* an option was given that applies only to checks */
    puzzle_settings settings;
    puzzle_catalog catalog;
    puzzle *puzzle;    /* the one that was named, or NULL */
    const char *extra; /* the word after the action and the puzzle, or NULL */
} command;

static const char *folder_of(const command *c) {
    return c->extra ? c->extra : ".";
}

static puzzle_language language_in(const command *c, const char *folder) {
    return puzzle_language_in(&c->catalog, folder, c->wants_python);
}

/* Prints the text, or the error if making it failed. Returns the exit status. */
static int print(gs_status status, const gs_text *text) {
    if (status != GS_OK)
        return puzzle_print_error();
    fputs(gs_text_string(text), stdout);
    return 0;
}

static int init(command *c) {
    puzzle_language language = c->wants_python ? PUZZLE_PYTHON : PUZZLE_CUDA;
    return puzzle_init(&c->catalog, c->extra, language) == GS_OK ? 0 : puzzle_print_error();
}

static int watch(command *c) {
    return puzzle_watch(&c->catalog, folder_of(c), language_in(c, folder_of(c)), c->settings);
}

static int check(command *c) {
    const char *usual = puzzle_path_in(&c->arena, ".", c->puzzle, language_in(c, "."));
    if (!c->extra && access(usual, F_OK) != 0)
        return cli_usage_error("puzzle",
                               "there is no %s here; name the file to check, or run 'gridstride "
                               "puzzle init .' to write it",
                               usual);
    return puzzle_check_and_record(c->puzzle, c->extra ? c->extra : usual, c->settings);
}

static int list(command *c) {
    gs_text out = {.arena = &c->arena};
    puzzle_language language = language_in(c, folder_of(c));
    if (access(folder_of(c), F_OK) != 0) {
        gs_error_set("cannot open %s: %s", folder_of(c), strerror(errno));
        return puzzle_print_error();
    }
    for (const puzzle *p = c->catalog.puzzles; p < c->catalog.puzzles + c->catalog.count; p++) {
        bool is_solved =
            puzzle_is_solved(&c->arena, p, puzzle_path_in(&c->arena, folder_of(c), p, language));
        puzzle_add_lines(&out,
                         gs_format(&c->arena, "%3d  %-16s %s%s", p->number, p->name, p->summary,
                                   is_solved ? " (solved)" : ""),
                         "", 1);
    }
    return print(gs_arena_status(&c->arena), &out);
}

static int lesson(command *c) {
    gs_text out = {.arena = &c->arena};
    puzzle_language language = language_in(c, ".");
    gs_status status = puzzle_lesson(&out, c->puzzle, language, "");
    gs_text_format(&out, "Kernel  %s\n", puzzle_signature(&c->arena, c->puzzle, language));
    return print(status, &out);
}

static int hint(command *c) {
    gs_text out = {.arena = &c->arena};
    char *end;
    long number = strtol(c->extra ? c->extra : "1", &end, 10);
    if (*end)
        return cli_usage_error("puzzle", "a hint is chosen by its number, not by '%s'", c->extra);
    return print(puzzle_hint(&out, c->puzzle, language_in(c, "."), number), &out);
}

static int solution(command *c) {
    gs_text out = {.arena = &c->arena};
    const char *name = gs_format(&c->arena, "solution%s", puzzle_suffix(language_in(c, ".")));
    const char *text;
    gs_status status = puzzle_read_file(&c->arena, c->puzzle, name, &text);
    if (status == GS_OK)
        puzzle_add_lines(&out, text, "", PUZZLE_ALL_LINES);
    return print(status, &out);
}

static const struct action {
    const char *name;
    int (*run)(command *c);
    const char *usage;  /* its arguments, as the help shows them */
    size_t least, most; /* how many arguments it takes */
    bool names_puzzle;  /* the first argument is a puzzle */
    bool checks;        /* it takes the options of a check */
} actions[] = {
    {"init", init, .usage = "DIR", .least = 1, .most = 1},
    {"watch", watch, .usage = "[DIR]", .most = 1, .checks = true},
    {"check", check, .usage = "N [FILE]", .least = 1, .most = 2, .names_puzzle = true,
     .checks = true},
    {"list", list, .usage = "[DIR]", .most = 1},
    {"lesson", lesson, .usage = "N", .least = 1, .most = 1, .names_puzzle = true},
    {"hint", hint, .usage = "N [K]", .least = 1, .most = 2, .names_puzzle = true},
    {"solution", solution, .usage = "N", .least = 1, .most = 1, .names_puzzle = true},
};

static gs_status read_setting(puzzle_settings *s, int option, const char *value) {
    switch (option) {
    case 'o': s->page = value; break;
    case NO_PAGE: s->has_no_page = true; break;
    case JSON: s->json = value; break;
    case TIMEOUT: return cli_read_timeout(value, &s->timeout);
    case SEED: s->has_seed = true; return cli_read_seed(value, SEED_BITS, &s->seed);
    }
    return GS_OK;
}

static gs_status read_option(command *c, int option, const char *value) {
    switch (option) {
    case NOT_AN_OPTION: gs_strings_add(&c->words, value); return GS_OK;
    case PYTHON: c->wants_python = true; return GS_OK;
    case PUZZLES: c->own_puzzles = value; return GS_OK;
    default: c->has_settings = true; return read_setting(&c->settings, option, value);
    }
}

/* Checks the action's arguments, loads the puzzle that it names or else all of them, and runs it.
 */
static int act(command *c, const struct action *action) {
    size_t count = c->words.count - 1;
    size_t extra = action->names_puzzle ? 2 : 1;
    c->extra = count >= extra ? c->words.items[extra] : NULL;
    if (count < action->least || count > action->most || (c->extra && !*c->extra))
        return cli_usage_error("puzzle", "the usage is 'gridstride puzzle %s %s'", action->name,
                               action->usage);
    if (c->has_settings && !action->checks)
        return cli_usage_error("puzzle", "%s takes only the options --python and --puzzles",
                               action->name);
    if (c->settings.page && c->settings.has_no_page)
        return cli_usage_error("puzzle", "--output and --no-page cannot be used together");
    if (puzzle_catalog_open(&c->catalog, c->own_puzzles) != GS_OK)
        return puzzle_print_error();
    if (action->names_puzzle && puzzle_find(&c->catalog, c->words.items[1], &c->puzzle) != GS_OK)
        return cli_usage_error("puzzle", "%s", gs_error_cause());
    for (puzzle *p = c->catalog.puzzles; p < c->catalog.puzzles + c->catalog.count; p++)
        if ((!c->puzzle || p == c->puzzle) && puzzle_load(&c->arena, p) != GS_OK)
            return puzzle_print_error();
    return action->run(c);
}

static int run(command *c, int argc, char **argv) {
    opterr = 0;
    for (;;) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, "-:ho:", options, NULL);
        if (option == -1)
            break;
        if (option == 'h') {
            fputs(help, stdout);
            return 0;
        }
        if (option == '?' || option == ':')
            return cli_option_error("puzzle", option, word, options, "");
        if (read_option(c, option, optarg) != GS_OK)
            return cli_usage_error("puzzle", "%s", gs_error_cause());
    }
    gs_strings_extend(&c->words, (const char *const *)argv + optind);
    if (!c->words.count) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    if (c->words.count == 2 && strcmp(c->words.items[0], PUZZLE_RUNNER_ACTION) == 0)
        return puzzle_run_plan(c->words.items[1]);
    for (size_t k = 0; k < GS_LENGTH(actions); k++)
        if (strcmp(c->words.items[0], actions[k].name) == 0)
            return act(c, &actions[k]);
    return cli_usage_error("puzzle", "there is no action '%s'", c->words.items[0]);
}

int cli_puzzle(int argc, char **argv) {
    command c = {.words = {.arena = &c.arena},
                 .own_puzzles = gs_environment("GRIDSTRIDE_PUZZLES"),
                 .settings = {.has_colour = isatty(STDOUT_FILENO) && !gs_environment("NO_COLOR"),
                              .timeout = DEFAULT_TIMEOUT_SECONDS},
                 .catalog = {.arena = &c.arena}};
    int status = run(&c, argc, argv);
    gs_arena_free(&c.arena);
    return status;
}
