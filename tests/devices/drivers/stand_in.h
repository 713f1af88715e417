/* What the stand-in drivers share. Their figures are made up, and describe no real device.
 *
 * STAND_IN_MODE chooses a behaviour. STAND_IN_LOG names a file that gets a line for each start. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, UNKNOWN = 999 };

static int mode(const char *name) {
    const char *chosen = getenv("STAND_IN_MODE");
    return chosen && !strcmp(chosen, name);
}

static void record(const char *event) {
    FILE *log = fopen(getenv("STAND_IN_LOG"), "a");
    fprintf(log, "%s %d\n", event, (int)getpid());
    fclose(log);
}

static void hang(void) {
    signal(SIGTERM, SIG_IGN);
    for (;;) pause();
}

static int start(void) {
    record("start");
    /* Drivers do print, and not always text. */
    printf("{\"banner\": \xff\xfe\n");
    fprintf(stderr, "stand-in driver noise\n");
    fflush(NULL);

    if (mode("crash")) raise(SIGSEGV);
    if (mode("exit")) exit(0);
    if (mode("hang")) hang();
    if (mode("hang-at-exit")) atexit(hang);
    if (mode("broken")) return UNKNOWN;
    return mode("no-device") ? NO_DEVICE : SUCCESS;
}

static int device_count(void) { return mode("zero-devices") ? 0 : mode("one-device") ? 1 : 2; }

static int device_name(char *name, int length, int device) {
    if (mode("failing-name")) return INVALID_VALUE;
    /* What follows the terminator is not part of the name. */
    memset(name, 'x', length - 1);
    snprintf(name, length, "Stand-in %c", 'A' + device);
    return SUCCESS;
}

static int total_memory(size_t *bytes, int device) {
    if (mode("failing-name")) return INVALID_VALUE;
    *bytes = (size_t)(device ? 24 : 80) << 30;
    return SUCCESS;
}

/* An attribute's number in the vendor's header, and its value for each of the two devices. */
typedef struct { int number, values[2]; } Attribute;

static int look_up(const Attribute *table, int failing, int *value, int number, int device) {
    /* A failed call may leave anything behind. */
    *value = 12345;
    if (mode("failing-attribute") && number == failing && device == 0) return INVALID_VALUE;
    for (; table->number; table++) {
        if (table->number == number) {
            *value = table->values[device];
            return SUCCESS;
        }
    }
    return INVALID_VALUE;
}
