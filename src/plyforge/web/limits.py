"""What one request may ask for, and how many may wait. docs/web.md states the same figures."""

LONGEST_SEARCH = 10.0  # seconds, for a whole request
DEEPEST_SEARCH = 4  # slides; a search with a time limit may go deeper
MOST_SPAWN_FACES = 3  # each one multiplies the work of a search to a fixed depth
MOST_MOVES = 200_000  # in a record
LONGEST_POSITION = 10_000  # characters
MOST_GRADED = 500  # boards, in practice
LAST_GAME = 1000  # of a file; the games before it must be read too

LARGEST_BODY = 8 << 20
LONGEST_UPLOAD = 30.0  # seconds
LONGEST_IDLE = 5.0  # seconds, for a connection to send the head of a request

QUICK_SEARCH = 0.05  # seconds; a longer search goes to the slow queue
QUICK_REPLAY = 1000  # moves; so does a longer replay
QUICK_AT_ONCE, QUICK_WAITING = 4, 64
SLOW_AT_ONCE, SLOW_WAITING = 2, 6
MOST_CONNECTIONS = 256
