/* Makes a serial port a SocketCAN interface, for as long as it runs. Usage: attach_slcan DEVICE */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    int slcan = 17; /* the line discipline N_SLCAN */
    const int port = (count == 2) ? open(arguments[1], O_RDWR | O_NOCTTY) : -1;

    return (ioctl(port, TIOCSETD, &slcan) == 0) ? pause() : 1;
}
