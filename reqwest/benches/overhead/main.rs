//! The time of one call through each retry library: `cargo bench -p retrywise-reqwest`.
//!
//! The libraries take turns call by call, in a shuffled order, so that a busy machine slows all of
//! them alike. They share one thread with the server.

mod contenders;
mod server;

use std::time::Instant;

use contenders::Contender;
use retrywise_reqwest::BoxError;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    compare("A POST that gets a 201", &[201], 20_000).await?;
    compare("A POST that gets a 503, then a 201", &[503, 201], 4_000).await?;
    println!("reqwest-retry waits for tokio's next timer tick before a retry, even with no delay.");
    Ok(())
}

async fn compare(title: &str, statuses: &'static [u16], calls: usize) -> Result<(), BoxError> {
    let (url, contenders) = (server::start(statuses).await?, Contender::all()?);
    let mut turns = Vec::from_iter(contenders.iter().map(|contender| (contender, Vec::new())));
    let warm_up = calls / 10;
    for _ in 0..warm_up + calls {
        let mut order = Vec::from_iter(&mut turns);
        fastrand::shuffle(&mut order);
        for (contender, micros) in order {
            let began = Instant::now();
            let body = contender.pay(&url).await?;
            micros.push(began.elapsed().as_secs_f64() * 1e6);
            if body != server::RECEIPT {
                return Err(format!("{} did not get the receipt", contender.name()).into());
            }
        }
    }

    println!("{title}: {calls} calls each, in microseconds");
    println!("{:<28}{:>9}{:>9}{:>9}{:>10}", "", "p10", "median", "p90", "overhead");
    let mut baseline = None;
    for (contender, mut micros) in turns {
        let mut micros = micros.split_off(warm_up);
        let [p10, median, p90] = [10, 50, 90]
            .map(|percent| *micros.select_nth_unstable_by(calls * percent / 100, f64::total_cmp).1);
        let overhead = median - *baseline.get_or_insert(median);
        println!("{:<28}{p10:>9.1}{median:>9.1}{p90:>9.1}{overhead:>+10.1}", contender.name());
    }
    println!();
    Ok(())
}
