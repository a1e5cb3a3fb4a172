#define WithShell
