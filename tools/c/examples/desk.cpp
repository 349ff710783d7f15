// desk.c in C++17: handles own their memory, errors are exceptions, and a callback is any function.
//
//   c++ -std=c++17 desk.cpp $(pkg-config --cflags --libs tickgate) -o desk

#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <fstream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <tickgate.h>

namespace {

// Calls a function of the library, and throws its error.
template <class Function, class... Arguments>
tickgate_code call(Function function, Arguments... arguments) {
    tickgate_error error;
    const tickgate_code code = function(arguments..., &error);
    if (code < 0) throw std::runtime_error(error.message);
    return code;
}

template <class Struct> Struct cleared() {
    Struct value{};
    value.struct_size = sizeof value;
    return value;
}

// Passes a result to the function that `context` points to. No exception may leave a callback.
template <class Function> void relay(void *context, const tickgate_result *result) noexcept {
    (*static_cast<Function *>(context))(*result);
}

class Engine {
  public:
    // `on_result` must outlive the engine.
    template <class Function> Engine(tickgate_settings settings, Function &on_result) {
        settings.on_result = relay<Function>;
        settings.context = &on_result;
        std::size_t bytes;
        call(tickgate_engine_bytes, &settings, &bytes);
        memory_.reset(new std::byte[bytes]);
        call(tickgate_engine_init, &settings, memory_.get(), bytes, &engine_);
    }

    tickgate_engine *get() const { return engine_; }

    void add(const char *id, const char *symbol, tickgate_right right, tickgate_style style,
             double strike, double years) {
        auto contract = cleared<tickgate_contract>();
        contract.right = right;
        contract.style = style;
        contract.strike = strike;
        contract.years = years;
        call(tickgate_engine_add_contract, engine_, symbol, id, &contract, nullptr);
    }

  private:
    std::unique_ptr<std::byte[]> memory_;
    tickgate_engine *engine_;
};

void push_trades(Engine &engine, const char *path) {
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line)) throw std::runtime_error("cannot read the trades");
    while (std::getline(file, line)) {
        std::int64_t time_ns;
        char symbol[33];
        double price, size;
        int regular;
        const char *format = "%" SCNd64 ",%32[^,],%lf,%lf,%d";
        if (std::sscanf(line.c_str(), format, &time_ns, symbol, &price, &size, &regular) != 5)
            throw std::runtime_error("a trade is not ts,symbol,price,size,regular");
        call(tickgate_engine_trade, engine.get(), time_ns, symbol, price, size, regular != 0);
    }
}

void price_book(const char *trades) {
    auto method = cleared<tickgate_method>();
    method.model = TICKGATE_MODEL_BLACK_SCHOLES;
    method.greeks = true;
    auto settings = cleared<tickgate_settings>();
    settings.digest = true;
    settings.max_symbols = 16;
    settings.max_contracts = 3;
    settings.method = &method;

    std::map<std::uint32_t, tickgate_result> latest;
    auto keep = [&](const tickgate_result &result) { latest[result.place] = result; };
    Engine engine(settings, keep);
    const tickgate_rate flat{1, 0.04};
    call(tickgate_engine_set_rates, engine.get(), 0, &flat, 1);
    engine.add("hedge", "ALFA", TICKGATE_PUT, TICKGATE_AMERICAN, 110, 0.5);
    engine.add("upside", "BRAVO", TICKGATE_CALL, TICKGATE_EUROPEAN, 220, 0.25);
    engine.add("any", "*", TICKGATE_CALL, TICKGATE_EUROPEAN, 100, 1);
    push_trades(engine, trades);

    for (const auto &[place, it] : latest) {
        std::printf("%s on %s is %.6f, delta %.3f (%s)\n", it.id, it.symbol, it.price, it.delta,
                    tickgate_status_name(it.status));
    }
    tickgate_digest digest;
    call(tickgate_engine_digest, engine.get(), &digest);
    std::printf("digest %s\n", digest.text);
}

void follow(const char *path) {
    tickgate_reader *reader;
    call(tickgate_reader_open, path, &reader);
    auto close = [](tickgate_reader *it) { tickgate_reader_close(it, nullptr); };
    const std::unique_ptr<tickgate_reader, decltype(close)> owner(reader, close);

    auto show = [](const tickgate_result &it) {
        std::printf("service: %s on %s is %.6f\n", it.id, it.symbol, it.price);
    };
    auto show_book = [&] { call(tickgate_reader_all_latest, reader, relay<decltype(show)>, &show); };
    show_book();
    std::printf("following %s\n", path);

    for (auto result = cleared<tickgate_result>();;) {
        std::uint64_t lost;
        switch (call(tickgate_reader_poll, reader, &result, &lost)) {
        case TICKGATE_OK:
            show(result);
            break;
        case TICKGATE_OVERRUN:
            std::printf("lost %" PRIu64 " results\n", lost);
            show_book();
            break;
        case TICKGATE_ENDED:
            return;
        case TICKGATE_KILLED:
            throw std::runtime_error("the service was killed");
        default:
            std::fflush(stdout);
        }
    }
}

} // namespace

int main(int argc, char **argv) try {
    if (argc < 2 || argc > 3) throw std::runtime_error("usage: desk TRADES [SHARED_MEMORY]");
    price_book(argv[1]);
    if (argc == 3) follow(argv[2]);
} catch (const std::exception &error) {
    std::fprintf(stderr, "desk: %s\n", error.what());
    return 1;
}
